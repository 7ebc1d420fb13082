"""te.capture."""

import copy
import dataclasses
import os
import weakref

import pytest
import safetensors.torch
import tensoreval as te
import torch
from models import network
from support import program
from torch import nn

BLOCK = ["conv", "norm", "act", "mix", "act#2"]
ORDER = [
    *[f"blocks.0.{name}" for name in BLOCK],
    "blocks.0",
    *[f"blocks.1.{name}" for name in BLOCK],
    *["blocks.1", "blocks", "twice", "twice#2", "head", "output"],
]


@pytest.fixture(params=[None, "trace.safetensors"])
def path(request):
    return request.param


def test_outputs_are_kept_in_order_and_before_they_change(path):
    model, x = network()
    with te.capture(model, path) as trace:
        y = model(x)
    block = model.blocks[0]
    normed = block.norm(block.conv(x))
    assert list(trace) == ORDER
    assert trace.outputs == ["output"]
    assert normed.min() < 0
    assert torch.equal(torch.as_tensor(trace["blocks.0.norm"]), normed)
    assert torch.equal(torch.as_tensor(trace["blocks.0.mix"]), block.mix(normed.relu()))
    assert torch.equal(torch.as_tensor(trace["output"]), y)
    assert not any(module._forward_hooks for module in model.modules())


@dataclasses.dataclass
class Output:
    logits: torch.Tensor
    states: tuple
    cache: object = "not a tensor"


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(3, 5)

    def forward(self, x):
        y, (hidden, _) = self.lstm(x)
        return Output(y.transpose(0, 1), (None, {"odd": y[0, 0] > 0}, hidden))


def test_tuples_and_dataclasses_are_taken_apart_into_a_plain_file():
    model, x = Recurrent(), torch.randn(4, 2, 3)
    with te.capture(model, "trace.safetensors") as trace:
        output = model(x)
    inner = ["lstm", "lstm.1.0", "lstm.1.1"]
    assert list(trace) == [*inner, "output.logits", "output.states.1.odd", "output.states.2"]
    saved = safetensors.torch.load_file("trace.safetensors")
    assert torch.equal(saved["output.logits"], output.logits)
    assert torch.equal(saved["output.states.1.odd"], output.states[1]["odd"])
    assert torch.equal(saved["output.states.2"], output.states[2])


def test_a_header_that_outgrows_its_room_keeps_the_data():
    model = nn.Identity()
    steps = [torch.full((100_000,), float(step)) for step in range(30)]
    with te.capture(model, "trace.safetensors"):
        for step in steps:
            model(step)
    saved = safetensors.torch.load_file("trace.safetensors")
    names = ["output", *[f"output#{n}" for n in range(2, 31)]]
    assert torch.equal(torch.stack([saved[name] for name in names]), torch.stack(steps))


def test_a_streamed_tensor_is_not_kept():
    model = nn.Tanh()
    with te.capture(model, "trace.safetensors") as trace:
        storage = weakref.ref(model(torch.ones(8)).untyped_storage())
        assert storage() is None
    assert len(trace) == 1


@pytest.mark.parametrize("shape", [(5, 4), (2, 5, 4)], ids=["whole", "view"])
def test_gradients_are_those_before_a_change_in_place(path, shape):
    model = nn.Sequential(nn.Linear(4, 6), nn.ReLU(inplace=True), nn.Linear(6, 3))
    x = torch.randn(shape)
    with te.capture(model, path, gradients=True) as trace:
        model(x).sum().backward()
    after_relu = model[2].weight.sum(0).expand(*shape[:-1], 6)
    expected = {
        "2.grad": torch.ones(*shape[:-1], 3),
        "1.grad": after_relu,
        "0.grad": after_relu * (model[0](x) > 0),
        "0.weight.grad": model[0].weight.grad,
    }
    assert [name for name in trace if name in expected] == list(expected)
    for name, gradient in expected.items():
        torch.testing.assert_close(torch.as_tensor(trace[name]), gradient)
    assert not any("#" in name for name in trace)


def test_the_program_judges_two_captures_as_a_trace():
    model, x = network()
    port = copy.deepcopy(model).bfloat16()
    port.blocks[1].mix.bias.data += 0.5
    with te.capture(model, "golden.safetensors"):
        model(x)
    with te.capture(port, "port.safetensors"):
        port(x.bfloat16())
    printed = program("diff", "golden.safetensors", "port.safetensors", "-q").stdout
    assert printed == "FAIL  the error starts at blocks.1.mix\n"


def test_a_capture_in_memory_keeps_an_order_that_looks_sorted():
    model = nn.Sequential()
    for letter in "abcdefghijklmn":
        model.add_module(letter, nn.Tanh())
    with te.capture(model) as trace:
        model(torch.randn(8, 32))
    wrong = {name: tensor * (1 if name < "e" else 2) for name, tensor in trace.items()}
    assert str(te.diff(trace, wrong, quiet=True)) == "FAIL  the error starts at e"


def test_patterns_choose_the_tensors():
    model, x = network()
    with te.capture(model, only="blocks.1*", skip=["*act*", "*norm"]) as trace:
        model(x)
    assert list(trace) == ["blocks.1.conv", "blocks.1.mix", "blocks.1"]


def test_a_compiled_model_has_the_plain_names():
    model, x = network()
    compiled = torch.compile(model, backend="eager")
    with torch.no_grad(), te.capture(compiled) as trace:
        compiled(x)
    assert list(trace) == ORDER


def test_a_failed_run_leaves_no_file_and_no_hook():
    model, x = network()
    with pytest.raises(RuntimeError), te.capture(model, "trace.safetensors"):
        model(x[..., :5])
    assert os.listdir() == []
    assert not any(module._forward_hooks for module in model.modules())


@pytest.mark.parametrize(
    ("model", "path", "message"),
    [
        (torch.relu, None, "is not a torch.nn.Module"),
        (nn.ReLU(), None, "nothing was captured"),
        (nn.ReLU(), "trace.pt", "end its name in .safetensors"),
        (nn.ReLU(), "absent/trace.safetensors", "cannot write it: No such file"),
    ],
)
def test_misuse_is_refused(model, path, message):
    with pytest.raises(te.Error, match=message), te.capture(model, path):
        pass


def test_an_unfinished_capture_is_not_compared(path):
    model = nn.ReLU()
    with te.capture(model, path) as trace:
        model(torch.ones(2))
        with pytest.raises(te.Error, match="has not finished"):
            te.diff(trace, trace)


def test_the_fixture_keeps_a_capture_as_a_trace(pytester):
    pytester.makepyfile("""
        import tensoreval as te
        from models import network

        def test_model(golden):
            model, x = network()
            with te.capture(model) as trace:
                model(x)
            assert "as a trace" in str(golden.check(trace))
    """)
    outcome = pytester.runpytest("-p", "tensoreval.pytest_plugin", "--update-goldens")
    outcome.assert_outcomes(passed=1)
