#!/usr/bin/env python3
"""Measures false failures and false passes on single operations, for docs/verdicts.md.

GOLDEN is computed in f64. The baseline is written out in PyTorch's elementary operations, each
rounded to the type. A correct TEST is PyTorch's fused kernel, or a blocked sum. A buggy one is
computed in f32 with one fault, and rounded. Faults that change no bit are left out.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from judges import DTYPES, Files, Tally, Tensors, diff, flash_attention_passes, torch_passes
from torch import Tensor
from torch.nn import functional

Function = Callable[..., Tensor]


@dataclass
class Operation:
    shapes: list[tuple[int, ...]]
    plain: Function
    fused: Function
    bugs: dict[str, Function]


def replaced(values: Tensor, place: tuple[slice, ...] | Tensor, factor: float) -> Tensor:
    result = values.clone()
    result[place] *= factor
    return result


def blocked_product(
    left: Tensor, right: Tensor, accumulator: torch.dtype = torch.float32
) -> Tensor:
    total = torch.zeros(len(left), right.shape[1], dtype=accumulator)
    for rows, columns in zip(left.split(32, 1), right.split(32), strict=True):
        total = (total + rows.float() @ columns.float()).to(accumulator)
    return total.to(left.dtype)


def attention(q: Tensor, k: Tensor, v: Tensor, *, reach: int = 0, scale: float = 1 / 8) -> Tensor:
    hidden = torch.ones(q.shape[-2], k.shape[-2], dtype=torch.bool).triu(reach + 1)
    return (q @ k.mT * scale).masked_fill(hidden, -math.inf).softmax(-1) @ v


def layer_norm(x: Tensor, correction: int = 0, epsilon: float = 1e-5) -> Tensor:
    variance = x.var(-1, keepdim=True, correction=correction)
    return (x - x.mean(-1, keepdim=True)) / (variance + epsilon).sqrt()


def softmax(x: Tensor, summed: int | None = None) -> Tensor:
    powers = (x - x.amax(-1, keepdim=True)).exp()
    return powers / powers[..., :summed].sum(-1, keepdim=True)


def convolution(x: Tensor, weight: Tensor, padding: str = "constant") -> Tensor:
    windows = functional.unfold(functional.pad(x, (1, 1, 1, 1), padding), 3)
    return (weight.flatten(1) @ windows).unflatten(-1, x.shape[2:])


TILE = (slice(16, 32), slice(48, 64))
OPERATIONS = {
    "matmul": Operation(
        [(160, 1500), (1500, 224)],
        torch.matmul,
        blocked_product,
        {
            "last term left out": lambda a, b: a[:, :-1] @ b[:-1],
            "tile not written": lambda a, b: replaced(a @ b, TILE, 0),
            "tile added twice": lambda a, b: replaced(a @ b, TILE, 2),
            "smallest row not written": lambda a, b: replaced(a @ b, a.norm(dim=1).argmin(), 0),
            "summed in f16": lambda a, b: blocked_product(a, b, torch.float16),
            "2% too large": lambda a, b: a @ b * 1.02,
        },
    ),
    "attention": Operation(
        [(1, 4, 256, 64)] * 3,
        attention,
        lambda *qkv: functional.scaled_dot_product_attention(*qkv, is_causal=True),
        {
            "sees the next token": lambda *qkv: attention(*qkv, reach=1),
            "scaled for 72 channels": lambda *qkv: attention(*qkv, scale=72**-0.5),
        },
    ),
    "layer norm": Operation(
        [(96, 768)],
        layer_norm,
        lambda x: functional.layer_norm(x, x.shape[-1:]),
        {
            "divides by n - 1": lambda x: layer_norm(x, correction=1),
            "mean left in": lambda x: functional.rms_norm(x, x.shape[-1:], eps=1e-5),
        },
    ),
    "softmax": Operation(
        [(48, 4000)],
        softmax,
        lambda x: x.softmax(-1),
        {"tail not summed": lambda x: softmax(x, summed=3968)},
    ),
    "convolution": Operation(
        [(1, 48, 36, 36), (40, 48, 3, 3)],
        convolution,
        lambda x, weight: functional.conv2d(x, weight, padding=1),
        {
            "edge repeated": lambda x, weight: convolution(x, weight, "replicate"),
            "last channel left out": lambda x, weight: convolution(x[:, :-1], weight[:, :-1]),
        },
    ),
    "GELU": Operation(
        [(96, 768)],
        lambda x: x * (1 + torch.erf(x / math.sqrt(2))) / 2,
        functional.gelu,
        {"sigmoid for erf": lambda x: x * torch.sigmoid(1.702 * x)},
    ),
}

# Each turns a normal sample into the first operand.
DISTRIBUTIONS: dict[str, Function] = {
    "normal": lambda x: x,
    "heavy tails": lambda x: x * torch.randn_like(x).exp() / 2,
    "outlier columns": lambda x: x * torch.where(torch.arange(x.shape[-1]) % 100 == 7, 30, 1),
    "uneven rows": lambda x: x * 10 ** (torch.rand_like(x[..., :1]) * 3 - 2),
}


def cases(seed: int) -> Iterator[tuple[str, bool, Tensor, Tensor, Tensor]]:
    """The name, whether it is correct, GOLDEN, the baseline and TEST."""
    for name, type_name, spread in itertools.product(OPERATIONS, DTYPES, DISTRIBUTIONS):
        torch.manual_seed(seed)
        operation, dtype = OPERATIONS[name], DTYPES[type_name]
        first, *others = (torch.randn(shape) for shape in operation.shapes)
        operands = [x.to(dtype) for x in (DISTRIBUTIONS[spread](first), *others)]
        golden = operation.plain(*(x.double() for x in operands))
        plain = operation.plain(*operands)
        label = f"{name}, {type_name}, {spread}, {seed}"
        yield label, True, golden, plain, operation.fused(*operands)
        wide = [x.float() for x in operands]
        for bug, function in operation.bugs.items():
            test = function(*wide).to(dtype)
            if not torch.equal(test, operation.plain(*wide).to(dtype)):
                yield f"{label}: {bug}", False, golden, plain, test


def main() -> None:
    made = [case for seed in range(3) for case in cases(seed)]
    sets: list[Tensors] = [{}, {}, {}]
    for name, _, *sides in made:
        for tensors, side in zip(sets, sides, strict=True):
            tensors[name] = side
    files = Files()
    golden_file, baseline_file, test_file = (files.save(str(i), sets[i]) for i in range(3))
    default = diff(golden_file, test_file, "--no-explain")["tensors"]
    judged = diff(golden_file, test_file, "--no-explain", "--baseline", baseline_file)["tensors"]

    tally = Tally()
    for index, (name, is_correct, golden, plain, test) in enumerate(made):
        verdicts = {
            "`torch.testing.assert_close`": torch_passes(golden, test),
            "FlashAttention's rule": flash_attention_passes(golden, test, plain),
            "The default": default[index]["status"] == "pass",
            "`--baseline`": judged[index]["status"] == "pass",
        }
        for judge, passes in verdicts.items():
            tally.add(judge, is_correct, passes)
            if passes != is_correct and judge in ("The default", "`--baseline`"):
                print(f"{judge} {'passes' if passes else 'fails'} {name}")
    print(tally.table(with_places=False))


if __name__ == "__main__":
    main()
