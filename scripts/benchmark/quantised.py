"""The rows in which a bf16 source meets its quantised checkpoint."""

import json
import random
import struct
from functools import partial
from pathlib import Path

from .model import Case
from .workspace import Workspace

NAME = "w.weight"
WIDTH = 4096
# A file repeats this many rows.
ROWS = 256


def normal_codes(count: int, sigma: float, limit: int) -> list[int]:
    draw = random.Random(1).gauss
    return [max(-limit, min(limit, round(draw(0, sigma)))) for _ in range(count)]


def gguf_blocks(kind: str) -> bytes:
    limit = 7 if kind == "Q4_0" else 127
    codes = normal_codes(ROWS * WIDTH, limit / 2.3, limit)
    if kind == "Q4_0":
        pairs = zip(codes[::2], codes[1::2], strict=True)
        data, size = bytes(low + 8 | high + 8 << 4 for low, high in pairs), 16
    else:
        data, size = bytes(code % 256 for code in codes), 32
    draw = random.Random(2).uniform
    return b"".join(
        struct.pack("<e", draw(0.03, 0.06) / limit) + data[at : at + size]
        for at in range(0, len(data), size)
    )


def write_gguf(path: Path, kind: str, rows: int) -> None:
    number = {"Q4_0": 2, "Q8_0": 8}[kind]
    header = struct.pack("<4sIQQQ", b"GGUF", 3, 1, 0, len(NAME)) + NAME.encode()
    header += struct.pack("<IQQIQ", 2, WIDTH, rows, number, 0)
    path.write_bytes(header + bytes(-len(header) % 32) + gguf_blocks(kind) * (rows // ROWS))


def write_fp8(path: Path, rows: int) -> None:
    """In blocks of 128 by 128."""
    draw = random.Random(1)
    codes = bytes(
        draw.randrange(0x50, 0x7F) | draw.getrandbits(1) << 7 for _ in range(ROWS * WIDTH)
    )
    blocks = [rows // 128, WIDTH // 128]
    scales = b"".join(
        struct.pack("<f", draw.uniform(1e-4, 2e-4)) for _ in range(blocks[0] * blocks[1])
    )
    end = len(scales) + rows * WIDTH
    entries = {
        NAME + "_scale_inv": {"dtype": "F32", "shape": blocks, "data_offsets": [0, len(scales)]},
        NAME: {"dtype": "F8_E4M3", "shape": [rows, WIDTH], "data_offsets": [len(scales), end]},
    }
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    path.write_bytes(len(header).to_bytes(8, "little") + header + scales + codes * (rows // ROWS))


def diff_quantised(space: Workspace, kind: str) -> Case:
    rows = ROWS * space.scaled(512)
    if kind == "FP8":
        test = space.file(".safetensors", [kind, rows], partial(write_fp8, rows=rows))
    else:
        test = space.file(".gguf", [kind, rows], partial(write_gguf, kind=kind, rows=rows))
    golden = space.dump(test, "--dequantize --to-dtype bf16", ".safetensors")
    title = f"`diff`, [{rows},{WIDTH}] bf16 against {kind}"
    return Case(title, ["diff", golden, test], most_floors=3, most_megabytes=128)
