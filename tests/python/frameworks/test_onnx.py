"""te.capture_onnx, and te.compare with an ONNX model as the port."""

import copy

import numpy as np
import onnx
import onnx.parser
import pytest
import tensoreval as te
import torch
from models import network, start_of
from support import normal, program

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


@pytest.fixture(scope="module", params=[True, False], ids=["torch.export", "TorchScript"])
def exported(request, tmp_path_factory):
    model, x = network()
    path = tmp_path_factory.mktemp("onnx") / "model.onnx"
    torch.onnx.export(model, (x,), path, input_names=["x"], dynamo=request.param, verbose=False)
    return model, x, path


def test_a_value_that_has_a_modules_name_is_its_output(exported):
    model, x, path = exported
    with te.capture(model, "torch.safetensors") as golden:
        model(x)
    trace = te.capture_onnx(path, {"x": x}, "ort.safetensors")
    named = [name for name in trace if not name.startswith("node/")]
    assert {"blocks.0.act", "blocks.1.act#2", "blocks.1.mix", "blocks", "output"} <= set(named)
    assert named == [name for name in golden if name in named]
    for name in named:
        # Both work in f32, on sums of at most 64 terms.
        np.testing.assert_allclose(trace[name], golden[name], atol=1e-5, err_msg=name)
    files = golden.path, trace.path
    assert program("diff", *files, "--allow-missing").returncode == 0


def test_compare_names_the_module_where_the_two_differ(exported):
    model, x, path = exported
    assert te.compare(model, path, x)
    assert te.compare(model, path, kwargs={"x": x})
    changed = copy.deepcopy(model)
    changed.blocks[1].mix.weight.data *= 1.01
    assert start_of(te.compare(changed, path, x)) == "blocks.1.mix"


def test_another_exporters_values_keep_their_names():
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 17]>
        graph (float[4] x) => (float[4] y) {
            two = Constant <value = float {2}> ()
            doubled = Mul(x, two)
            y = Relu(doubled)
        }
    """)
    onnx.save(model, "plain.onnx")
    x = normal(4)
    trace = te.capture_onnx("plain.onnx", {"x": x})
    assert list(trace) == ["doubled", "y"]
    np.testing.assert_array_equal(trace["doubled"], 2 * x)
    np.testing.assert_array_equal(trace["y"], np.maximum(2 * x, 0))


def test_misuse_is_refused(exported):
    _, x, path = exported
    with pytest.raises(te.Error, match="absent.onnx: cannot read it"):
        te.capture_onnx("absent.onnx", {})
    with pytest.raises(te.Error, match=r"the model's inputs \(x\)"):
        te.capture_onnx(path, x)
    with pytest.raises(te.Error, match="ONNX Runtime could not run it"):
        te.capture_onnx(path, {"x": x[:, :2]})
    with pytest.raises(te.Error, match="its inputs are x"):
        te.compare(torch.nn.Bilinear(8, 8, 1), path, x, x)
