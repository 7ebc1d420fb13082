"""GGUF, by llama.cpp's convert_hf_to_gguf.py, llama-imatrix and llama-quantize."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from .model import ROW, Quantised, calibration_text

VICTIM = "blk.12.ffn_down.weight"
# Where a block has its f16 scale, if not at its start.
SCALE_OFFSETS = {"Q2_K": 80, "Q3_K": 108, "Q6_K": 208}


def made(path: Path, *command: Any) -> Path:
    if not path.exists():
        subprocess.run([str(word) for word in command], check=True, capture_output=True)
    return path


def converted(source: Path, shared: Path) -> Path:
    path, script = shared / "bf16.gguf", shutil.which("convert_hf_to_gguf.py")
    return made(path, sys.executable, script, source, "--outtype", "bf16", "--outfile", path)


def importance(model: Path) -> Path:
    text, path = model.with_name("calibration.txt"), model.with_name("importance.gguf")
    text.write_text(calibration_text())
    return made(path, "llama-imatrix", "-m", model, "-f", text, "--chunks", 4, "-o", path)


def tensors_in(path: Path, mode: Any = "r") -> dict[str, Any]:
    return {tensor.name: tensor for tensor in gguf.GGUFReader(path, mode).tensors}


def faults_in(right: Path, path: Path) -> Iterator[str]:
    shutil.copyfile(right, path)
    tensors = tensors_in(path, "r+")
    victim = tensors[VICTIM]
    stored = victim.data.copy()
    victim.data[ROW] = 0
    yield "row"
    victim.data[:] = stored
    is_coarse = victim.tensor_type.name.startswith(("IQ2", "IQ3"))
    offset = SCALE_OFFSETS.get(victim.tensor_type.name, 0)
    victim.data[ROW, offset : offset + 2].view(np.float16)[:] *= 4 if is_coarse else 2
    yield "scale"
    alike = [t for t in tensors.values() if t.data.shape == stored.shape and t is not victim]
    victim.data[:] = alike[0].data
    alike[0].data[:] = stored
    yield "exchange"


def quantise(source: Path, folder: Path, kind: str, weighted: bool) -> Quantised:
    model, path = converted(source, folder.parent), folder.with_suffix(".gguf")
    options = ["--imatrix", importance(model)] if weighted else []
    made(path, "llama-quantize", *options, model, path, kind)
    decoded = {
        name: gguf.dequantize(tensor.data, tensor.tensor_type)
        for name, tensor in tensors_in(path).items()
        if name.startswith(("blk.0.", "blk.12."))
    }
    return Quantised(source, path, decoded, partial(faults_in, path))


KINDS = {False: "Q8_0 Q4_0 Q4_K_M IQ4_XS Q3_K_M", True: "Q4_0 Q4_K_M IQ4_XS Q2_K IQ3_XXS IQ2_XS"}
MAKERS = {
    f"gguf-{kind}{'-imatrix' * weighted}": partial(quantise, kind=kind, weighted=weighted)
    for weighted, kinds in KINDS.items()
    for kind in kinds.split()
}
