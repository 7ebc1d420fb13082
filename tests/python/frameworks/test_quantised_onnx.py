"""Models that ONNX Runtime has quantised, against their source."""

from functools import partial

import numpy as np
import onnx
import onnx.parser
import pytest
import tensoreval as te
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from support import normal

GRAPH = """<ir_version: 10, opset_import: ["": 21]>
    g (float[1,256] x) => (float[1,64] y) { [product] y = MatMul(x, w) }"""


def saved(weight, path):
    model = onnx.parser.parse_model(GRAPH)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
    onnx.save(model, path)
    return path


def four_bits(source, path, **options):
    quantiser = MatMulNBitsQuantizer(onnx.load(source), block_size=128, **options)
    quantiser.process()
    onnx.save(quantiser.model.model, path)


QUANTISERS = {
    "dynamic": quantization.quantize_dynamic,
    "by channel": partial(quantization.quantize_dynamic, per_channel=True, reduce_range=True),
    "MatMulNBits": partial(four_bits, is_symmetric=False),
    "QDQ": partial(four_bits, is_symmetric=True, quant_format=quantization.QuantFormat.QDQ),
}


@pytest.mark.parametrize("quantiser", QUANTISERS.values(), ids=QUANTISERS)
def test_a_quantised_model_passes_until_a_channel_is_zeroed(quantiser):
    weight = normal(256, 64) / 20
    # This input's weights are rightly rounded to 0.
    weight[3] /= np.float32(50)
    quantiser(saved(weight, "source.onnx"), "right.onnx")
    result = te.diff("source.onnx", "right.onnx")
    assert result, result

    weight[:, 5] = 0
    quantiser(saved(weight, "zeroed.onnx"), "wrong.onnx")
    assert te.diff("source.onnx", "wrong.onnx").tensors["w"].status == "fail"
