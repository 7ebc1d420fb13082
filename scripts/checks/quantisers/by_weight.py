"""The libraries that round one weight at a time. Each is imported only when it is used."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from .model import ROW, VICTIM, Quantised, Tensors, faults_in, save_model

GROUP = 64


@dataclass
class Parts:
    tensors: Tensors
    scales: str
    config: dict[str, Any]
    decode: Callable[[], Any]
    rounding: float = 1e-6
    byte_step: int = 1


def method(name: str, **settings: Any) -> dict[str, Any]:
    return {"quantization_config": {"quant_method": name, **settings}}


def linear_of(weight: Any) -> Any:
    return SimpleNamespace(
        weight=weight, bias=None, out_features=weight.shape[0], in_features=weight.shape[1]
    )


def fp8_blocks(weight: Any, scale_format: str) -> Parts:
    fp8 = importlib.import_module("transformers.integrations.finegrained_fp8")
    settings = {"weight_block_size": [GROUP, GROUP], "scale_fmt": scale_format}
    owner = SimpleNamespace(quantization_config=SimpleNamespace(**settings))
    codes, scales = fp8.Fp8Quantize(owner).convert({"m.weight": weight}).values()
    return Parts(
        {"weight": codes, "weight_scale_inv": scales},
        "weight_scale_inv",
        method("fp8", **settings),
        lambda: fp8.Fp8Dequantize(owner)._dequantize_one(codes, scales, torch.float32),
    )


def modelopt_nvfp4(weight: Any) -> Parts:
    module = importlib.import_module("modelopt.torch.quantization.qtensor.nvfp4_tensor")
    codes, scales, whole = module.NVFP4QTensor.quantize(weight, 16)
    return Parts(
        {"weight": codes._quantized_data, "weight_scale": scales, "weight_scale_2": whole},
        "weight_scale",
        method("modelopt", quant_algo="NVFP4"),
        partial(
            codes.dequantize, torch.float32, scale=scales, double_scale=whole, block_sizes={-1: 16}
        ),
    )


def bitsandbytes4(weight: Any, kind: str, nested: bool) -> Parts:
    bnb = importlib.import_module("bitsandbytes.functional")
    codes, state = bnb.quantize_4bit(
        weight.float(), blocksize=GROUP, quant_type=kind, compress_statistics=nested
    )
    parts = {"weight." + name: part.clone() for name, part in state.as_dict(packed=True).items()}
    return Parts(
        {"weight": codes, **parts},
        "weight.nested_absmax" if nested else "weight.absmax",
        method("bitsandbytes", load_in_4bit=True),
        partial(bnb.dequantize_4bit, codes, state),
    )


def bitsandbytes8(weight: Any) -> Parts:
    bnb = importlib.import_module("bitsandbytes.functional")
    codes, peaks, _ = bnb.int8_vectorwise_quant(weight.half())
    return Parts(
        {"weight": codes, "SCB": peaks, "weight_format": torch.tensor(0, dtype=torch.uint8)},
        "SCB",
        method("bitsandbytes", load_in_8bit=True),
        partial(bnb.int8_vectorwise_dequant, codes, peaks),
    )


def mlx(weight: Any, bits: int, group_size: int = GROUP, mode: str = "affine") -> Parts:
    mx = importlib.import_module("mlx.core")

    def to_torch(array: Any) -> Any:
        if array.dtype != mx.bfloat16:
            return torch.from_numpy(np.array(array))
        return to_torch(array.astype(mx.float32)).bfloat16()

    settings = {"bits": bits, "group_size": group_size, "mode": mode}
    parts = mx.quantize(mx.array(weight.float().numpy()).astype(mx.bfloat16), **settings)
    wide = [part.astype(mx.float32) if part.dtype == mx.bfloat16 else part for part in parts]
    return Parts(
        dict(zip(("weight", "scales", "biases"), map(to_torch, parts), strict=False)),
        "scales",
        {"quantization": settings},
        lambda: to_torch(mx.dequantize(*wide, **settings)),
        byte_step=8 if mode == "nvfp4" else 1,
    )


def autoawq(weight: Any) -> Parts:
    quantiser = importlib.import_module("awq.quantize.quantizer").AwqQuantizer
    layer = importlib.import_module("awq.modules.linear.gemm").WQLinear_GEMM
    packing = importlib.import_module("awq.utils.packing_utils")
    settings = SimpleNamespace(group_size=GROUP, zero_point=True, w_bit=4)
    rounded, scales, zeros = quantiser.pseudo_quantize_tensor(settings, weight.float())
    packed = layer.from_linear(linear_of(rounded), 4, GROUP, scales=scales.T, zeros=zeros.T)
    return Parts(
        packed.state_dict(),
        "scales",
        method("awq", bits=4, group_size=GROUP, zero_point=True, version="gemm"),
        lambda: (
            packing.dequantize_gemm(
                packed.qweight, packed.qzeros, packed.scales.float(), 4, GROUP
            ).T
        ),
    )


def gptqmodel(weight: Any, bits: int, form: str, symmetric: bool) -> Parts:
    """Its groups are of shuffled columns, as after `desc_act`."""
    library = importlib.import_module("gptqmodel.quantization")
    layer = importlib.import_module("gptqmodel.nn_modules.qlinear.torch").TorchLinear
    formats = importlib.import_module("gptqmodel.utils.model")
    rows, columns = weight.shape
    order = torch.randperm(columns, generator=torch.Generator().manual_seed(0))
    config = library.QuantizeConfig(bits=bits, group_size=GROUP, sym=symmetric)
    quantiser = library.Quantizer(config)
    quantiser.configure(perchannel=True)
    groups = weight.float()[:, order].reshape(-1, GROUP)
    quantiser.find_params(groups, weight=True)
    linear = torch.nn.Linear(columns, rows, bias=False, device="meta")
    rounded = quantiser.quantize(groups).reshape(rows, columns)[:, order.argsort()]
    linear.weight = torch.nn.Parameter(rounded, requires_grad=False)
    packed = layer(bits, GROUP, symmetric, True, columns, rows)
    scales, zeros = (each.reshape(rows, -1) for each in (quantiser.scale, quantiser.zero))
    packed.pack_original(linear, scales, zeros, (order.argsort() // GROUP).int())
    packed.post_init()
    decoded = packed.dequantize_weight().T
    if form == "gptq":
        formats.convert_gptq_v2_to_v1_format_module(packed, config)
    return Parts(
        {name: getattr(packed, name) for name in ("qweight", "qzeros", "scales", "g_idx")},
        "scales",
        method("gptq", bits=bits, group_size=GROUP, desc_act=True, checkpoint_format=form),
        lambda: decoded,
        rounding=2**-10,
    )


def quantise(write: Callable[[Any], Parts], source: Path, folder: Path) -> Quantised:
    weights = load_file(source / "model.safetensors")
    tensors = dict(weights)
    decoded = {}
    for name, weight in weights.items():
        if not name.endswith("proj.weight"):
            continue
        parts = write(weight)
        del tensors[name]
        tensors |= {name.removesuffix("weight") + end: t for end, t in parts.tensors.items()}
        if ".layers.0." in name:
            decoded[name] = parts.decode()
    weights[VICTIM + "weight"][ROW] = 0
    zeroed = {VICTIM + end: t for end, t in write(weights[VICTIM + "weight"]).tensors.items()}
    faults = faults_in(tensors, parts.config, zeroed, parts.scales, parts.byte_step)
    path = save_model(folder, tensors, parts.config)
    return Quantised(source, path, decoded, faults, parts.rounding)


WRITERS: dict[str, Callable[[Any], Parts]] = {
    "transformers-fp8": partial(fp8_blocks, scale_format="float"),
    "transformers-fp8-ue8m0": partial(fp8_blocks, scale_format="ue8m0"),
    "modelopt-nvfp4": modelopt_nvfp4,
    "bitsandbytes-nf4": partial(bitsandbytes4, kind="nf4", nested=False),
    "bitsandbytes-nf4-nested": partial(bitsandbytes4, kind="nf4", nested=True),
    "bitsandbytes-fp4": partial(bitsandbytes4, kind="fp4", nested=False),
    "bitsandbytes-int8": bitsandbytes8,
    **{f"mlx-{bits}": partial(mlx, bits=bits) for bits in (3, 4, 6, 8)},
    "mlx-mxfp4": partial(mlx, bits=4, group_size=32, mode="mxfp4"),
    "mlx-mxfp8": partial(mlx, bits=8, group_size=32, mode="mxfp8"),
    "mlx-nvfp4": partial(mlx, bits=4, group_size=16, mode="nvfp4"),
    "autoawq": autoawq,
    "gptqmodel-4": partial(gptqmodel, bits=4, form="gptq", symmetric=False),
    "gptqmodel-8-v2": partial(gptqmodel, bits=8, form="gptq_v2", symmetric=True),
}
MAKERS = {name: partial(quantise, write) for name, write in WRITERS.items()}
