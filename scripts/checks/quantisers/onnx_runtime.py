"""ONNX Runtime's quantisers, on a graph that has one MatMul for each of the model's weights."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime import quantization
from onnxruntime.quantization import matmul_nbits_quantizer
from safetensors.torch import load_file

from .model import ROW, VICTIM, Quantised, Tensors, exchanged

WEIGHT = VICTIM + "weight"
Quantiser = Callable[[Path, Path], None]


def save_graph(weights: Tensors, path: Path) -> Path:
    def value(name: str, width: int) -> Any:
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["rows", width])

    graph = helper.make_graph(
        [helper.make_node("MatMul", [f"x{len(w)}", n], [n + "_y"], n) for n, w in weights.items()],
        "weights",
        [value(f"x{width}", width) for width in sorted({len(w) for w in weights.values()})],
        [value(name + "_y", weight.shape[1]) for name, weight in weights.items()],
        [numpy_helper.from_array(weight, name) for name, weight in weights.items()],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10), path
    )
    return path


def identity_inputs(path: Path) -> Tensors:
    inputs = onnx.load(path).graph.input
    return {each.name: np.eye(int(each.name[1:]), dtype=np.float32) for each in inputs}


def dynamic(source: Path, path: Path, **options: Any) -> None:
    quantization.quantize_dynamic(source, path, **options)


def n_bits(source: Path, path: Path, **options: Any) -> None:
    quantiser = matmul_nbits_quantizer.MatMulNBitsQuantizer(
        onnx.load(source), block_size=128, **options
    )
    quantiser.process()
    onnx.save(quantiser.model.model, path)


def quantised_alone(quantiser: Quantiser, weight: Any, folder: Path) -> Path:
    quantiser(save_graph({WEIGHT: weight}, folder / "one.onnx"), folder / "one-quantised.onnx")
    return folder / "one-quantised.onnx"


def initializers_in(path: Path) -> Tensors:
    return {tensor.name: tensor for tensor in onnx.load(path).graph.initializer}


def faults_in(right: Path, zeroed: Tensors, path: Path) -> Iterator[str]:
    tensors = initializers_in(right)
    name = next(name for name in tensors if name.startswith(WEIGHT) and "scale" in name)
    scales = numpy_helper.to_array(tensors[name]).copy()
    scales.flat[scales.size // 2] *= 2
    for title, changes in (
        ("row", zeroed),
        ("scale", {name: numpy_helper.from_array(scales)}),
        ("exchange", exchanged(tensors)),
    ):
        model = onnx.load(right)
        for tensor in model.graph.initializer:
            if (name := tensor.name) in changes:
                tensor.CopyFrom(changes[name])
                tensor.name = name
        onnx.save(model, path)
        yield title


def quantise(quantiser: Quantiser, source: Path, folder: Path) -> Quantised:
    folder.mkdir(exist_ok=True)
    stored = load_file(source / "model.safetensors")
    weights = {n: w.float().numpy().T.copy() for n, w in stored.items() if "_proj" in n}
    graph, path = save_graph(weights, folder.with_name("f32.onnx")), folder / "model.onnx"
    quantiser(graph, path)

    alone = quantised_alone(quantiser, weights[WEIGHT], folder)
    options = onnxruntime.SessionOptions()
    # Fusing would have the inputs quantised too.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    decoded = onnxruntime.InferenceSession(alone, options).run(None, identity_inputs(alone))[0]
    weights[WEIGHT][:, ROW] = 0
    zeroed = initializers_in(quantised_alone(quantiser, weights[WEIGHT], folder))
    return Quantised(graph, path, {WEIGHT: decoded}, partial(faults_in, path, zeroed))


QUANTISERS: dict[str, Quantiser] = {
    "onnx-dynamic": dynamic,
    "onnx-dynamic-channel": partial(dynamic, per_channel=True, reduce_range=True),
    "onnx-nbits": partial(n_bits, is_symmetric=False),
    "onnx-nbits-8": partial(n_bits, bits=8, is_symmetric=True),
    "onnx-qdq": partial(n_bits, is_symmetric=True, quant_format=quantization.QuantFormat.QDQ),
}
MAKERS = {name: partial(quantise, quantiser) for name, quantiser in QUANTISERS.items()}
