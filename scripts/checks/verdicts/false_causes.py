#!/usr/bin/env python3
"""Counts the explanations given to pairs that have no cause to find, for docs/findings.md.

Usage: false_causes.py [SEED]

A correct pair is GOLDEN and a correct run in a narrower type. It is saved in f32 and compared with
--exact, so that it fails and is searched. An unrelated pair is the output of two modules on two
inputs, or two random tensors. Exits 1 if any pair gets a false explanation.
"""

import itertools
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator

import on_kernels
import torch
from judges import DTYPES, Files, Tensors, diff
from networks import NETWORKS, trace
from torch import Tensor

PAIRS_OF_EACH = 250
MODELS = ("SmolLM2", "DINOv2", "ResNet-50")
PLACES = {"unwritten", "localized", "region", "by_position"}

Pair = tuple[Tensor, Tensor]


def other_inputs(inputs: Tensors) -> Tensors:
    """Other tokens, or the image cut into tiles that are shuffled."""
    if "input_ids" in inputs:
        return {"input_ids": torch.randint_like(inputs["input_ids"], 100, 20_000)}
    tiles = inputs["pixel_values"].unflatten(2, (8, -1)).unflatten(4, (8, -1))
    shuffled = tiles[:, :, torch.randperm(8)][:, :, :, :, torch.randperm(8)]
    return {"pixel_values": -shuffled.flatten(4).flatten(2, 3).flip(1).mT.contiguous()}


def of_networks() -> tuple[list[Pair], list[Pair]]:
    """Correct pairs and unrelated ones."""
    correct: list[Pair] = []
    unrelated: list[Pair] = []
    for network in (NETWORKS[title] for title in MODELS):
        model, inputs = network.load(), network.make_inputs(network.repository)
        golden, other = trace(model, inputs), trace(model, other_inputs(inputs))
        for type_name in ("f16", "bf16"):
            port = network.run(model, inputs, DTYPES[type_name], True)
            correct += [(golden[name], port[name]) for name in golden]
        varying = [x for name, x in other.items() if not torch.equal(x, golden[name])]
        for name, values in golden.items():
            alike = [x for x in varying if x.shape == values.shape and x is not other[name]]
            # One in four may have another shape.
            choices = alike if alike and random.random() < 0.75 else varying
            unrelated.append((values, random.choice(choices)))
    return random.sample(correct, PAIRS_OF_EACH), random.sample(unrelated, PAIRS_OF_EACH)


def of_kernels() -> Iterator[Pair]:
    for seed in itertools.count():
        for _, is_correct, golden, plain, test in on_kernels.cases(seed):
            if is_correct:
                yield from ((golden, test), (golden, plain))


RANDOM: list[Callable[[list[int]], Tensor]] = [
    torch.randn,
    torch.rand,
    lambda shape: torch.randn(shape).relu(),
    lambda shape: torch.randn(shape).exp() ** 2,
    lambda shape: (3 * torch.randn(shape)).softmax(-1),
    lambda shape: torch.randn(shape).cumsum(-1),
    lambda shape: torch.randn(shape).sort(-1).values * torch.randn(shape[:-1] + [1]),
    lambda shape: torch.randint(0, 256, shape).float(),
    lambda shape: (torch.rand(shape) < 0.1).float(),
    lambda shape: torch.randn(shape) * (torch.rand(shape) < 0.02),
]


def of_random_numbers() -> Iterator[Pair]:
    while True:
        extents = (2, 3, 4, 8, 12, 30, 64)
        shape = [random.choice(extents) for _ in range(random.randint(1, 4))]
        longer = [extent + (random.random() < 0.1) * random.randint(1, 8) for extent in shape]
        first = random.choice(RANDOM)
        second = first if random.random() < 0.7 else random.choice(RANDOM)
        yield first(shape), second(longer) * random.choice((1, 1, 1, 1e-3, 300))


def is_true_rounding(finding: dict[str, str], golden: Tensor, test: Tensor) -> bool:
    """Whether TEST is GOLDEN in the type named, but for a few values that fell the other way."""
    dtype = DTYPES.get(finding.get("dtype", "").replace("tf32", "f16"))
    if finding["kind"] not in ("rounded", "flushed") or dtype is None:
        return False
    return bool((golden.to(dtype).float() == test.float()).float().mean() > 0.9)


def count_findings(title: str, pairs: list[Pair]) -> int:
    """Prints a row of the table. Returns the pairs with a false explanation."""
    files = Files()
    golden = files.save("golden", {str(i): pair[0].clone() for i, pair in enumerate(pairs)})
    test = files.save("test", {str(i): pair[1].float().clone() for i, pair in enumerate(pairs)})
    counts: Counter[str] = Counter()
    for tensor in diff(golden, test, "--exact")["tensors"]:
        pair = pairs[int(tensor["name"])]
        explanations = [finding for finding in tensor["findings"] if "rel_l2" in finding]
        false = [finding for finding in explanations if not is_true_rounding(finding, *pair)]
        counts["searched"] += tensor["status"] != "pass"
        counts["rounded"] += bool(explanations) and not false
        counts["false"] += bool(false)
        counts["placed"] += any(finding["kind"] in PLACES for finding in tensor["findings"])
        for finding in false:
            print(f"{title}, {tensor['shape']}: {finding['message']}", file=sys.stderr)
    columns = (counts[key] for key in ("searched", "rounded", "placed", "false"))
    print(f"| {title} | {' | '.join(map(str, columns))} |", flush=True)
    return counts["false"]


def main() -> int:
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    torch.set_grad_enabled(False)
    kernels = list(itertools.islice(of_kernels(), PAIRS_OF_EACH))
    random.seed(seed)
    torch.manual_seed(seed)
    correct, unrelated = of_networks()
    groups = {
        "Correct kernels": kernels,
        "Correct activations": correct,
        "Unrelated activations": unrelated,
        "Unrelated random tensors": list(itertools.islice(of_random_numbers(), PAIRS_OF_EACH)),
    }
    print("| Pairs | Searched | Truly `rounded` | Given a place | False explanations |")
    print("|---|---|---|---|---|")
    return 1 if sum(count_findings(title, pairs) for title, pairs in groups.items()) else 0


if __name__ == "__main__":
    sys.exit(main())
