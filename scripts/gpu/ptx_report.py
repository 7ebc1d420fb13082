"""Holds the kernels to their budgets, for check-ptx.sh.

Usage: ptx_report.py PTX PTXAS_OUTPUT, both with their names demangled.

No kernel may spill registers, use an atomic, or leave an f64 product or sum free to be fused. One
that reads packs must load them as vectors, and the longest way round its hot loop must keep to a
budget. That way has the costliest type to decode; loops inside it are for rare cases, and count
nothing.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Budget:
    """PTX instructions for each element or pair. A round of the loop takes `elements`."""

    elements: int
    instructions: float
    f64: float


BUDGETS = {
    "ScreenedDiff<NarrowPair<4>,FloatScreen,WideSums>": Budget(16, 61, 8),
    "ScreenedDiff<NarrowPair<2>,FloatScreen,WideSums>": Budget(32, 72, 8),
    "ScreenedDiff<NarrowPair<0>,FloatScreen,WideSums>": Budget(16, 93, 8),
    "ScreenedDiff<NarrowPair<0>,FloatScreen,SplitSums>": Budget(16, 148, 0),
    "ScreenedDiff<BytePair,ByteScreen,ByteSums>": Budget(64, 26, 0),
    "TopK<Narrow<4>>": Budget(32, 19, 0),
    "TopK<Narrow<2>>": Budget(32, 25, 0),
    "TopK<Narrow<1>>": Budget(32, 31, 0),
    "RankScan<Narrow<4>>": Budget(32, 20, 1),
    "RankScan<Narrow<2>>": Budget(32, 26, 1),
    "RankScan<Narrow<1>>": Budget(32, 31, 1),
    "SquaredErrorScan<NarrowPair<4>>": Budget(16, 18, 7),
    "SquaredErrorScan<NarrowPair<2>>": Budget(32, 30, 7),
    "SquaredErrorScan<NarrowPair<0>>": Budget(16, 51, 7),
    "SquaredErrorScan<BytePair>": Budget(64, 4, 0),
    "MomentScan<Narrow<4>>": Budget(32, 16, 4),
    "MomentScan<Narrow<2>>": Budget(32, 22, 4),
    "MomentScan<Narrow<1>>": Budget(32, 27, 4),
    "SoftmaxScan<Narrow<4>,WideExps>": Budget(32, 38, 19),
    "SoftmaxScan<Narrow<2>,WideExps>": Budget(32, 45, 19),
    "SoftmaxScan<Narrow<1>,WideExps>": Budget(32, 50, 19),
    "KlScan<NarrowPair<0>,WideExps>": Budget(8, 105, 36),
    "SoftmaxScan<Narrow<0>,NarrowExps>": Budget(32, 35, 1),
    "KlScan<NarrowPair<0>,NarrowExps>": Budget(8, 118, 4),
}

WIDE_LOAD = re.compile(r"ld\.global\.nc\.v[24]\.[bfu](32|64)")
F64_ARITHMETIC = re.compile(r"(add|sub|mul|fma|div|min|max|setp|cvt)\.\S*f64")


@dataclass
class Block:
    opcodes: list[str] = field(default_factory=list)
    successors: list[str] = field(default_factory=list)


def short_name(signature: str) -> str:
    """The first template argument of a kernel, or its own name."""
    name = re.sub(r"tensoreval::(cuda::)?|\(anonymous namespace\)::|void | ", "", signature)
    if not name.startswith(("reduce_kernel<", "fold_kernel<")):
        return name.split("(")[0]
    argument, depth = "", 0
    for letter in name.split("<", 1)[1]:
        depth += (letter == "<") - (letter == ">")
        if letter == "," and depth == 0:
            break
        argument += letter
    return argument


def blocks_of(body: str) -> dict[str, Block]:
    """By label, the entry first."""
    current = Block()
    blocks = {"entry": current}

    def start(label: str, falls_through: bool = True) -> Block:
        if falls_through:
            current.successors.append(label)
        return blocks.setdefault(label, Block())

    for line in body.splitlines():
        if label := re.match(r"(\$\w+):", line):
            current = start(label[1])
        elif step := re.match(r"[\s{]*(@!?%\w+ )?([a-z][\w.]*)\s*([^;]*);", line):
            guard, opcode, operands = step.groups()
            current.opcodes.append(opcode)
            if opcode.startswith("bra"):
                current.successors.append(operands)
            if opcode.startswith(("bra", "ret")):
                current = start(f"after {len(blocks)}", falls_through=guard is not None)
    return blocks


def loops_of(blocks: dict[str, Block]) -> dict[str, set[str]]:
    """The blocks of each loop, by its first."""
    predecessors = defaultdict(list)
    back_edges = []
    is_open: dict[str, bool] = {}

    def walk(label: str) -> None:
        is_open[label] = True
        for successor in blocks[label].successors:
            predecessors[successor].append(label)
            if successor not in is_open:
                walk(successor)
            elif is_open[successor]:
                back_edges.append((label, successor))
        is_open[label] = False

    walk("entry")
    loops: dict[str, set[str]] = {}
    for last, first in back_edges:
        members, waiting = loops.setdefault(first, {first}), [last]
        while waiting:
            if (label := waiting.pop()) not in members:
                members.add(label)
                waiting += predecessors[label]
    return loops


def longest_round(blocks: dict[str, Block], counts: Callable[[str], object]) -> int | None:
    """The most opcodes that count in a round of the loop with the most wide loads, if any."""
    loads = {
        label: sum(bool(WIDE_LOAD.match(opcode)) for opcode in block.opcodes)
        for label, block in blocks.items()
    }
    loops = loops_of(blocks)
    loading = {first for first, members in loops.items() if any(map(loads.get, members))}
    innermost = [first for first in loading if len(loading & loops[first]) == 1]
    if not innermost:
        return None
    first = max(innermost, key=lambda label: sum(loads[member] for member in loops[label]))
    inner = {label: members for label, members in loops.items() if members < loops[first]}

    @cache
    def longest_from(label: str) -> int:
        members = inner.get(label, {label})
        own = 0 if label in inner else sum(bool(counts(op)) for op in blocks[label].opcodes)
        exits = {successor for member in members for successor in blocks[member].successors}
        return own + max(map(longest_from, (exits & loops[first]) - members - {first}), default=0)

    return longest_from(first)


def judge(name: str, body: str, resources: list[tuple[int, int]]) -> list[str]:
    """Prints the kernel's row, and returns its faults."""
    blocks = blocks_of(body)
    opcodes = {opcode for block in blocks.values() for opcode in block.opcodes}
    faults = {
        "not-assembled": not resources,
        "spills": any(spilled for spilled, _ in resources),
        "atomic": any(opcode.startswith(("atom.", "red.")) for opcode in opcodes),
        "fusable": bool(opcodes & {"mul.f64", "add.f64", "sub.f64"}),
    }
    costs = ""
    instructions = longest_round(blocks, lambda _: True)
    if budget := BUDGETS.get(name):
        each = (instructions or 0) / budget.elements
        f64 = (longest_round(blocks, F64_ARITHMETIC.match) or 0) / budget.elements
        costs = f"{each:7.1f} of {budget.instructions:3} {f64:6.1f} of {budget.f64:2}"
        faults["narrow-loads"] = instructions is None
        faults["over-budget"] = each > budget.instructions or f64 > budget.f64
    else:
        faults["no-budget"] = instructions is not None
    found = [fault for fault, holds in faults.items() if holds]
    registers = max((used for _, used in resources), default=0)
    print(f"{name:58} {registers:9} {costs}", *(["FAIL:", *found] if found else []))
    return found


def main() -> int:
    sys.setrecursionlimit(10_000)
    ptx, log = (Path(path).read_text() for path in sys.argv[1:])
    resources = defaultdict(list)
    for entry in log.split("Compiling entry function '")[1:]:
        spilled = sum(map(int, re.findall(r"(\d+) bytes spill stores", entry)))
        registers = int(re.findall(r"Used (\d+) registers", entry)[0])
        resources[short_name(entry.split("' for ")[0])].append((spilled, registers))
    bodies = {
        short_name(signature): body
        for signature, body in re.findall(r"\.entry (.*?)$(.*?)^}$", ptx, re.DOTALL | re.MULTILINE)
    }

    print(f"{'kernel':58} registers   instructions          f64")
    failed = sum(bool(judge(name, body, resources[name])) for name, body in bodies.items())
    for name in BUDGETS.keys() - bodies.keys():
        print(name, "FAIL: has a budget, but is no kernel")
        failed += 1
    print(f"{len(bodies)} kernels, {len(BUDGETS)} of them packed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
