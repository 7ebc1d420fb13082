"""Plain rounding to each format, in NumPy, from the formats' definitions.

A writer takes a weight [N, K], and returns its tensors by the end of their names, its
quantization_config, and the values that they stand for.
"""

import json
from functools import partial
from pathlib import Path

import ml_dtypes as ml
import numpy as np
from safetensors.numpy import save_file

f32 = np.float32
E2M1 = f32([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])


def packed(codes, bits, word=np.int32):
    """Along each row, the lowest bits first."""
    each_bit = (codes.astype(np.uint8)[..., None] >> np.arange(bits, dtype=np.uint8)) & 1
    rows = each_bit.reshape(len(codes), -1)
    return np.ascontiguousarray(np.packbits(rows, axis=1, bitorder="little")).view(word)


def by_block(w, block, reduce=lambda part: np.abs(part).max()):
    rows, columns = (range(0, extent, size) for extent, size in zip(w.shape, block, strict=True))
    return f32([[reduce(w[i : i + block[0], j : j + block[1]]) for j in columns] for i in rows])


def spread(values, block, shape):
    return values.astype(f32).repeat(block[0], 0).repeat(block[1], 1)[: shape[0], : shape[1]]


def positive(scales):
    return np.where(scales > 0, scales, 1).astype(scales.dtype)


def nearest(values, book):
    return np.abs(values[..., None] - book).argmin(-1)


def compressed(form, **weights):
    groups = {"group_0": {"targets": ["Linear"], "weights": weights}}
    return {"quant_method": "compressed-tensors", "format": form, "config_groups": groups}


def fp8(w, block=None, name="weight_scale", dtype=ml.float8_e4m3fn, shape=None, method="fp8"):
    config = {"quant_method": method}
    if block and min(block) > 1:
        config["weight_block_size"] = block
    block = block or w.shape
    scales = positive(by_block(w, block) / f32(ml.finfo(dtype).max))
    each = spread(scales, block, w.shape)
    codes = (w / each).astype(dtype)
    tensors = {"weight": codes, name: scales if shape is None else scales.reshape(shape)}
    return tensors, config, codes.astype(f32) * each


def integers(w, bits, block, symmetric):
    """Codes from 0, zero points, scales, and values."""
    top = 2**bits - 1
    if symmetric:
        scales = by_block(w, block) * 2 / top
    else:
        low = np.minimum(by_block(w, block, np.min), 0)
        scales = (np.maximum(by_block(w, block, np.max), 0) - low) / top
    scales = positive(scales.astype(np.float16))
    zeros = np.full(scales.shape, 2 ** (bits - 1)) if symmetric else np.round(-low / scales)
    scale, zero = spread(scales, block, w.shape), spread(zeros, block, w.shape)
    codes = np.clip(np.round(w / scale) + zero, 0, top)
    return codes, zeros, scales, (codes - zero) * scale


def int8(w, symmetric):
    codes, zeros, scales, values = integers(w, 8, (1, w.shape[1]), symmetric)
    tensors = {"weight": (codes - 128).astype(np.int8), "weight_scale": scales}
    if not symmetric:
        tensors["weight_zero_point"] = (zeros - 128).astype(np.int8)
    settings = {"num_bits": 8, "type": "int", "strategy": "channel", "symmetric": symmetric}
    return tensors, compressed("int-quantized", **settings), values


def pack_quantized(w, bits, symmetric):
    codes, zeros, scales, values = integers(w, bits, (1, 64), symmetric)
    tensors = {
        "weight_packed": packed(codes, bits),
        "weight_scale": scales,
        "weight_shape": np.array(w.shape),
    }
    if not symmetric:
        tensors["weight_zero_point"] = packed(zeros.T, bits).T
    settings = {"num_bits": bits, "type": "int", "strategy": "group", "group_size": 64}
    return tensors, compressed("pack-quantized", symmetric=symmetric, **settings), values


def fp4_codes(w, each):
    codes = nearest(w / each, E2M1)
    return packed(codes, 4, np.uint8), E2M1[codes] * each


def nvfp4(w, dialect):
    whole = f32(2 ** np.ceil(np.log2(np.abs(w).max() / (6 * 448))))
    scales = positive((by_block(w, (1, 16)) / 6 / whole).astype(ml.float8_e4m3fn))
    codes, values = fp4_codes(w, spread(scales, (1, 16), w.shape) * whole)
    if dialect == "modelopt":
        tensors = {"weight": codes, "weight_scale": scales, "weight_scale_2": np.array(whole)}
        tensors["input_scale"] = np.array(f32(3))
        return tensors, {"quant_method": "modelopt", "quant_algo": "NVFP4"}, values
    tensors = {"weight_packed": codes, "weight_scale": scales}
    tensors["weight_global_scale"] = f32([1 / whole])
    config = compressed("nvfp4-pack-quantized", num_bits=4, type="float", group_size=16)
    return tensors, config, values


def mxfp4(w):
    exponents = np.floor(np.log2(positive(by_block(w, (1, 32))))) - 2
    codes, values = fp4_codes(w, spread(2**exponents, (1, 32), w.shape))
    tensors = {"weight_packed": codes, "weight_scale": (exponents + 127).astype(np.uint8)}
    config = compressed("mxfp4-pack-quantized", num_bits=4, type="float", group_size=32)
    return tensors, config, values


def gptq(w, bits=4, form="gptq", shuffled=False, symmetric=False):
    columns = np.arange(w.shape[1])
    order = np.random.default_rng(0).permutation(columns) if shuffled else columns
    place = order.argsort()
    codes, zeros, scales, values = integers(w[:, order], bits, (1, 64), symmetric)
    tensors = {
        "qweight": packed(codes[:, place], bits).T,
        "qzeros": packed(np.maximum(zeros.T - (form == "gptq"), 0), bits),
        "scales": scales.T,
        "g_idx": (place // 64).astype(np.int32),
    }
    config = {"quant_method": "gptq", "bits": bits, "group_size": 64, "desc_act": shuffled}
    return tensors, config | {"checkpoint_format": form}, values[:, place]


def awq(w, order=(0, 2, 4, 6, 1, 3, 5, 7)):
    def words(fields):
        return packed(fields.T.reshape(-1, 8)[:, order].reshape(fields.shape[::-1]), 4)

    codes, zeros, scales, values = integers(w, 4, (1, 64), symmetric=False)
    tensors = {"qweight": words(codes), "qzeros": words(zeros), "scales": scales.T}
    return tensors, {"quant_method": "awq", "bits": 4, "group_size": 64, "version": "GEMM"}, values


def bitsandbytes4(w, nested):
    book = f32(np.sinh(np.linspace(-1.5, 1.5, 15)) / np.sinh(1.5))
    book = np.append(book, f32(0.04))
    blocks = w.reshape(-1, 64)
    peaks = np.abs(blocks).max(1)
    codes = nearest(blocks / positive(peaks)[:, None], book).astype(np.uint8)
    state = {"quant_type": "nf4", "blocksize": 64, "dtype": "float32", "shape": w.shape}
    tensors = {"weight.quant_map": book, "weight.absmax": peaks}
    if nested:
        offset, steps = peaks.mean(), np.linspace(-1, 1, 256, dtype=f32)
        groups = (peaks - offset).reshape(-1, 128)
        outer = np.abs(groups).max(1)
        inner = nearest(groups / outer[:, None], steps)
        peaks = (steps[inner] * outer[:, None] + offset).ravel()
        state |= {"nested_blocksize": 128, "nested_offset": float(offset)}
        tensors["weight.absmax"] = inner.astype(np.uint8).ravel()
        tensors |= {"weight.nested_quant_map": steps, "weight.nested_absmax": outer}
    tensors["weight"] = (codes.ravel()[::2] << 4 | codes.ravel()[1::2])[:, None]
    text = json.dumps(state).encode()
    tensors["weight.quant_state.bitsandbytes__nf4"] = np.frombuffer(text, np.uint8)
    values = (book[codes] * peaks[:, None]).reshape(w.shape)
    return tensors, {"quant_method": "bitsandbytes"}, values


def bitsandbytes8(w):
    peaks = positive(np.abs(w).max(1))
    codes = np.round(w * 127 / peaks[:, None]).astype(np.int8)
    tensors = {"weight": codes, "SCB": peaks, "weight_format": np.array(0, np.uint8)}
    return tensors, {"quant_method": "bitsandbytes"}, codes * (peaks[:, None] / 127)


def mlx(w, bits):
    biases = by_block(w, (1, 64), np.min)
    scales = positive((by_block(w, (1, 64), np.max) - biases) / (2**bits - 1))
    scale, bias = spread(scales, (1, 64), w.shape), spread(biases, (1, 64), w.shape)
    codes = np.round((w - bias) / scale)
    tensors = {"weight": packed(codes, bits, np.uint32), "scales": scales, "biases": biases}
    return tensors, {"bits": bits, "group_size": 64}, codes * scale + bias


WRITERS = {
    "fp8-tensor": partial(fp8, shape=()),
    "fp8-channel": partial(fp8, block=(1, 256), method="fbgemm_fp8"),
    "fp8-short-blocks": partial(fp8, block=(48, 96), name="weight_scale_inv"),
    "fp8-modelopt": partial(fp8, block=(32, 64), shape=(2, 1, 4, 1), method="modelopt"),
    "fp8-mistral": partial(fp8, name="qscale_weight", shape=(1,)),
    "fp8-e5m2": partial(fp8, block=(1, 256), dtype=ml.float8_e5m2),
    "int8": partial(int8, symmetric=True),
    "int8-zero-points": partial(int8, symmetric=False),
    "packed-int4": partial(pack_quantized, bits=4, symmetric=True),
    "packed-int3-zero-points": partial(pack_quantized, bits=3, symmetric=False),
    "packed-int8": partial(pack_quantized, bits=8, symmetric=True),
    "nvfp4-modelopt": partial(nvfp4, dialect="modelopt"),
    "nvfp4-compressed": partial(nvfp4, dialect="compressed-tensors"),
    "mxfp4": mxfp4,
    "gptq": partial(gptq, symmetric=True),
    "gptq-3-bits": partial(gptq, bits=3, symmetric=True),
    "gptq-v2-shuffled": partial(gptq, form="gptq_v2", shuffled=True),
    "gptq-v2-2-bits": partial(gptq, bits=2, form="gptq_v2"),
    "gptq-v2-8-bits": partial(gptq, bits=8, form="gptq_v2"),
    "awq": awq,
    "bnb-4": partial(bitsandbytes4, nested=False),
    "bnb-4-nested": partial(bitsandbytes4, nested=True),
    "bnb-8": bitsandbytes8,
    "mlx-4": partial(mlx, bits=4),
    "mlx-6": partial(mlx, bits=6),
}


def quantised(weights, writer):
    """Each matrix `M.weight` goes through the writer. Returns the tensors, and the settings."""
    tensors, config = {}, None
    for name, weight in weights.items():
        if weight.ndim != 2:
            tensors[name] = weight
            continue
        parts, config, _ = writer(weight)
        tensors |= {name.removesuffix("weight") + end: part for end, part in parts.items()}
    return tensors, config


def save_model(folder, tensors, config=None):
    Path(folder).mkdir(exist_ok=True)
    dense = {name: np.array(tensor, order="C") for name, tensor in tensors.items()}
    save_file(dense, f"{folder}/model.safetensors")
    key = "quantization_config" if "quant_method" in (config or {}) else "quantization"
    Path(folder, "config.json").write_text(json.dumps({key: config} if config else {}))
    return folder
