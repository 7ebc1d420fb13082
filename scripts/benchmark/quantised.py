"""The rows in which a bf16 source meets its quantised checkpoint.

The checkpoint is rounded from the source, as a real one is: a source that was decoded from the
checkpoint would have tiny errors, which are quicker to measure.
"""

import json
import random
import struct
from bisect import bisect
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

from .model import Case
from .workspace import Workspace

NAME = "w.weight"
WIDTH = 4096
# A file repeats this many rows.
ROWS = 256
FP8_BLOCK = 128


@cache
def source_bytes() -> bytes:
    draw = random.Random(1).gauss
    return b"".join(struct.pack("<f", draw(0, 0.02))[2:] for _ in range(ROWS * WIDTH))


def source_blocks(length: int) -> list[tuple[float, ...]]:
    floats = bytearray(4 * ROWS * WIDTH)
    floats[2::4], floats[3::4] = source_bytes()[::2], source_bytes()[1::2]
    return list(struct.iter_unpack(f"<{length}f", floats))


def q4_0(block: tuple[float, ...]) -> bytes:
    scale = max(block, key=abs) / -8
    codes = [min(round(value / scale) + 8, 15) for value in block]
    return struct.pack("<e", scale) + bytes(codes[i] | codes[i + 16] << 4 for i in range(16))


def q8_0(block: tuple[float, ...]) -> bytes:
    scale = max(map(abs, block)) / 127
    return struct.pack("<e32b", scale, *(round(value / scale) for value in block))


def write_gguf(path: Path, kind: str, rows: int) -> None:
    number, quantise = {"Q4_0": (2, q4_0), "Q8_0": (8, q8_0)}[kind]
    header = struct.pack("<4sIQQQ", b"GGUF", 3, 1, 0, len(NAME)) + NAME.encode()
    header += struct.pack("<IQQIQ", 2, WIDTH, rows, number, 0)
    blocks = b"".join(map(quantise, source_blocks(32)))
    path.write_bytes(header + bytes(-len(header) % 32) + blocks * (rows // ROWS))


def write_safetensors(
    path: Path, rows: int, tensors: dict[str, tuple[str, list[int], bytes]]
) -> None:
    """Each tensor has a type, a shape, and the bytes that it repeats."""
    entries = {}
    end = 0
    for name, (dtype, shape, data) in tensors.items():
        start, end = end, end + len(data) * (rows // ROWS)
        entries[name] = {"dtype": dtype, "shape": shape, "data_offsets": [start, end]}
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    with path.open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        for _, _, data in tensors.values():
            file.writelines([data] * (rows // ROWS))


def write_source(path: Path, rows: int) -> None:
    write_safetensors(path, rows, {NAME: ("BF16", [rows, WIDTH], source_bytes())})


def write_fp8(path: Path, rows: int) -> None:
    levels = [c / 512 if c < 8 else (8 + c % 8) * 2.0 ** (c // 8 - 10) for c in range(127)]
    midpoints = [(low + high) / 2 for low, high in pairwise(levels)]
    across = WIDTH // FP8_BLOCK
    runs = [
        (i // (across * FP8_BLOCK) * across + i % across, run)
        for i, run in enumerate(source_blocks(FP8_BLOCK))
    ]
    scales = [0.0] * (ROWS // FP8_BLOCK * across)
    for block, run in runs:
        scales[block] = max(scales[block], max(map(abs, run)) / levels[-1])
    codes = bytes(
        bisect(midpoints, abs(value) / scales[block]) | (value < 0) << 7
        for block, run in runs
        for value in run
    )
    packed = struct.pack(f"<{len(scales)}f", *scales)
    tensors = {
        NAME + "_scale_inv": ("F32", [rows // FP8_BLOCK, across], packed),
        NAME: ("F8_E4M3", [rows, WIDTH], codes),
    }
    write_safetensors(path, rows, tensors)


def diff_quantised(space: Workspace, kind: str) -> Case:
    rows = ROWS * space.scaled(512)
    golden = space.file(".safetensors", ["weights", rows], partial(write_source, rows=rows))
    recipe = ["weights in", kind, rows]
    if kind == "FP8":
        test = space.file(".safetensors", recipe, partial(write_fp8, rows=rows))
    else:
        test = space.file(".gguf", recipe, partial(write_gguf, kind=kind, rows=rows))
    title = f"`diff`, [{rows},{WIDTH}] bf16 against {kind}"
    return Case(title, ["diff", golden, test], most_floors=3, most_megabytes=128)
