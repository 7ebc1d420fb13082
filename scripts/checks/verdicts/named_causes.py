#!/usr/bin/env python3
"""Measures how often a bug in a kernel or a port is named, for docs/findings.md.

Usage: named_causes.py [kernels] [ports]

Each bug lists the kinds of finding that name it. With none it cannot be named from the outputs. Any
other explanation is false.
"""

import copy
import itertools
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import on_kernels
import on_models
import torch
from judges import DTYPES, Files, Tensors, diff
from networks import NETWORKS, trace
from on_kernels import TILE, replaced
from on_models import Bug, change_output, has_matrix
from torch import Tensor
from torch.nn import functional

# The kinds that name the bugs of on_kernels.py and on_models.py.
KINDS = {
    "tile not written": "region",
    "tile added twice": "region",
    "smallest row not written": "region",
    "summed in f16": "precision",
    "2% too large": "scaled",
    "sees the next token": "by_position",
    "scaled for 72 channels": "by_position",
    "divides by n - 1": "scaled biased",
    "mean left in": "offset scaled",
    "tail not summed": "scaled",
    "edge repeated": "localized region",
    "outputs moved by one": "shifted offset",
    "last position not written": "unwritten region",
    "norm's weight plus one": "scaled offset",
    "norm 10% too large": "scaled offset",
    "another activation": "function",
}


def filled(values: Tensor, place: tuple[slice, ...], filling: Tensor | float) -> Tensor:
    result = values.clone()
    result[place] = filling
    return result


def with_garbage(y: Tensor) -> Tensor:
    bits = torch.randint(-(2**15), 2**15, y[TILE].shape, dtype=torch.int16)
    return filled(y, TILE, bits.view(torch.float16).float())


# Faults in how a matrix is stored: the kinds that name each, and what it makes of the right result.
STORES: dict[str, tuple[str, Callable[[Tensor], Tensor]]] = {
    "padded to whole tiles": ("padded", lambda y: functional.pad(y, (0, 32, 0, 32))),
    "written with a pitch": (
        "padded",
        lambda y: functional.pad(y, (0, 16)).flatten()[: y.numel()].view(y.shape),
    ),
    "edge tiles not written": ("region", lambda y: functional.pad(y[:128, :192], (0, 32, 0, 32))),
    "one lane not written": ("region", lambda y: replaced(y, (slice(None), slice(7, None, 32)), 0)),
    "tile not initialised": ("region", with_garbage),
    "halves exchanged": ("reordered", lambda y: y.roll(y.shape[1] // 2, 1)),
    "saturated": ("clipped", lambda y: y.clamp(-y.abs().max() / 2, y.abs().max() / 2)),
    "ReLU left on": ("function", torch.relu),
}


def exchange_weights(first: str, second: str) -> Callable[[Any], object]:
    def plant(module: Any) -> None:
        one, other = getattr(module, first), getattr(module, second)
        one.weight, other.weight = other.weight, one.weight

    return plant


def lose_residual(layer: Any) -> None:
    layer.register_forward_hook(lambda _, x, y: y - x[0])


def has_bias(module: Any) -> bool:
    return has_matrix(module) and module.bias is not None and bool(module.bias.any())


def is_block(module: Any) -> bool:
    return type(module).__name__ in ("LlamaDecoderLayer", "Dinov2Layer")


def is_square(module: Any) -> bool:
    return isinstance(module, torch.nn.Linear) and module.in_features == module.out_features


def leak_mask(attention: Any) -> None:
    attention.is_causal = False


def is_causal(module: Any) -> bool:
    return bool(getattr(module, "is_causal", False))


PORT_BUGS = {
    "bias left out": ("offset", Bug(has_bias, lambda m: m.bias.zero_(), 0.4)),
    "residual left out": ("residual", Bug(is_block, lose_residual, 0.3)),
    "gate and up exchanged": (
        "swapped",
        Bug(lambda m: hasattr(m, "up_proj"), exchange_weights("gate_proj", "up_proj"), 0.2),
    ),
    "halves of a fused weight exchanged": (
        "reordered",
        Bug(has_matrix, change_output(lambda _, y: y.roll(y.shape[-1] // 2, -1)), 0.5),
    ),
    "weight transposed": (
        "unrelated",
        Bug(is_square, lambda m: m.weight.copy_(m.weight.T.clone()), 0.5),
    ),
    "no causal mask": ("by_position", Bug(is_causal, leak_mask, 0.2)),
    "scores not scaled": ("by_position", Bug(is_causal, lambda m: setattr(m, "scaling", 1.0), 0.4)),
}


@dataclass
class Outcome:
    bug: str
    kinds: set[str]
    findings: list[Any]


def kernel_outcomes() -> Iterator[Outcome]:
    made = []
    for name, is_correct, golden, plain, test in on_kernels.cases(0):
        bug = name.partition(": ")[2]
        if not is_correct:
            made.append((bug, KINDS.get(bug, ""), golden, plain, test))
        elif name.startswith("matmul"):
            for bug, (kinds, store) in STORES.items():
                made.append((bug, kinds, golden, plain, store(test.float()).to(test.dtype)))
    files = Files()
    golden_file, baseline_file, test_file = (
        files.save(str(side), {str(i): case[side] for i, case in enumerate(made)})
        for side in (2, 3, 4)
    )
    tensors = diff(golden_file, test_file, "--baseline", baseline_file)["tensors"]
    for (bug, kinds, *_), tensor in zip(made, tensors, strict=True):
        if tensor["status"] != "pass":
            yield Outcome(bug, set(kinds.split()), tensor["findings"])


def findings_of_culprit(golden: Tensors, test: Tensors) -> list[Any] | None:
    files = Files()
    result = diff(files.save("golden", golden), files.save("test", test), "--trace")
    culprit = next((f["tensor"] for f in result["findings"] if "before" in f), None)
    return next((t["findings"] for t in result["tensors"] if t["name"] == culprit), None)


def port_outcomes() -> Iterator[Outcome]:
    bugs = {name: (KINDS.get(name, ""), bug) for name, bug in on_models.BUGS.items()} | PORT_BUGS
    for title in ("SmolLM2", "DINOv2", "ResNet-50"):
        network = NETWORKS[title]
        model, inputs = network.load(), network.make_inputs(network.repository)
        golden = trace(model, inputs)
        for (name, (kinds, bug)), dtype in itertools.product(bugs.items(), ("f32", "bf16")):
            fitting = [module for module in golden if bug.fits(model.get_submodule(module))]
            if not fitting:
                continue
            buggy = copy.deepcopy(model)
            bug.plant(buggy.get_submodule(fitting[int(bug.depth * len(fitting))]))
            findings = findings_of_culprit(golden, network.run(buggy, inputs, DTYPES[dtype], True))
            if findings is not None:
                yield Outcome(name, set(kinds.split()), findings)


def print_table(outcomes: Iterator[Outcome]) -> None:
    counts: dict[str, Counter[str]] = {}
    for outcome in outcomes:
        kinds = {finding["kind"] for finding in outcome.findings}
        explained = {finding["kind"] for finding in outcome.findings if "rel_l2" in finding}
        is_named, is_false = bool(kinds & outcome.kinds), bool(explained - outcome.kinds)
        if is_false or (outcome.kinds and not is_named):
            print(outcome.bug, *(f["message"] for f in outcome.findings), sep=": ", file=sys.stderr)
        for row in (outcome.bug if outcome.kinds else "Cannot be named", "All"):
            counts.setdefault(row, Counter()).update(
                caught=1, nameable=bool(outcome.kinds), named=is_named, false=is_false
            )
    counts["All"] = counts.pop("All")
    print("| Bug | Caught | Named | False explanations |\n|---|---|---|---|")
    for row, count in counts.items():
        named = f"{count['named']} of {count['nameable']}" if count["nameable"] else "-"
        print(f"| {row} | {count['caught']} | {named} | {count['false']:d} |")


def main() -> None:
    torch.set_grad_enabled(False)
    parts = {"kernels": kernel_outcomes, "ports": port_outcomes}
    for part in sys.argv[1:] or parts:
        print_table(parts[part]())


if __name__ == "__main__":
    main()
