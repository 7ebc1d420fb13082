"""What every maker shares."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file

Tensors = dict[str, Any]

# Faults go into the first, and the two are exchanged.
VICTIM, NEIGHBOUR = "model.layers.12.mlp.down_proj.", "model.layers.13.mlp.down_proj."
ROW = 100


@dataclass
class Quantised:
    source: Path
    path: Path
    # Some weights as the library decodes them, by their names in `path`.
    decoded: Tensors
    # Writes each faulty copy to the path that it is given, and then yields its title.
    faults: Callable[[Path], Iterator[str]]
    # The library may round its product to a narrow type.
    rounding: float = 1e-6


def calibration_text() -> str:
    manual = Path(__file__).resolve().parents[3] / "docs"
    return (manual / "verdicts.md").read_text() + (manual / "diff.md").read_text()


def save_model(folder: Path, tensors: Tensors, config: dict[str, Any]) -> Path:
    folder.mkdir(exist_ok=True)
    save_file({n: t.contiguous() for n, t in tensors.items()}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def exchanged(tensors: Tensors) -> Tensors:
    def other(name: str) -> str:
        own, new = (VICTIM, NEIGHBOUR) if VICTIM in name else (NEIGHBOUR, VICTIM)
        return name.replace(own, new)

    return {name: tensors[other(name)] for name in tensors}


def with_one_doubled(scales: Any, byte_step: int) -> Any:
    changed = scales.contiguous().clone()
    flat, middle = changed.view(-1), changed.numel() // 2
    if scales.dtype == torch.uint8:
        flat[middle] += byte_step
    else:
        flat[middle] = (2 * flat[middle].float()).to(scales.dtype)
    return changed


def faults_in(
    tensors: Tensors, config: dict[str, Any], zeroed: Tensors, scales: str, byte_step: int = 1
) -> Callable[[Path], Iterator[str]]:
    """`zeroed` are the victim's changed parts, and `scales` is the end of its scales' name.

    A scale that is stored as a byte doubles when `byte_step` is added to it.
    """

    def write(folder: Path) -> Iterator[str]:
        doubled = {VICTIM + scales: with_one_doubled(tensors[VICTIM + scales], byte_step)}
        for title, changes in (
            ("row", zeroed),
            ("scale", doubled),
            ("exchange", exchanged(tensors)),
        ):
            save_model(folder, tensors | changes, config)
            yield title

    return write
