#!/usr/bin/env python3
"""Quantises SmolLM2-135M with each format's own library, and checks `diff` on each result.

Usage: scripts/checks/quantised-models.py FOLDER [GLOB...]

A result must pass with no options, decode as its library does, and fail for one zeroed row, one
doubled scale and two exchanged tensors. FOLDER keeps the models, about 10 GB; the slow ones are
made only once. GLOB chooses among the formats. docs/quantised.md lists what to install.
TENSOREVAL names the program.
"""

import fnmatch
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from quantisers import by_weight, compressor, llama_cpp, onnx_runtime
from quantisers.model import Quantised

PROGRAM = os.environ.get("TENSOREVAL", "build/bin/tensoreval")
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")
RATIOS = ("step_ratio", "worst_row_step_ratio", "worst_block_step_ratio")
# Where AWQ has folded factors in, the layer that shares them may fail too.
FAILURES = {"row": 1, "scale": 1, "exchange": 2}


def run(*arguments: Any) -> Any:
    command = [PROGRAM, *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode > 1:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def decodes_alike(model: Quantised, scratch: Path) -> bool:
    for name, decoded in model.decoded.items():
        run("dump", f"{model.path}:{name}", scratch / "own.npy", "--dequantize")
        theirs = torch.as_tensor(np.array(decoded) if isinstance(decoded, np.ndarray) else decoded)
        own = torch.from_numpy(np.load(scratch / "own.npy"))
        if not torch.allclose(own, theirs.float(), model.rounding, 1e-6 * float(own.abs().max())):
            return False
    return bool(model.decoded)


def holds(name: str, model: Quantised) -> bool:
    result = run("diff", model.source, model.path)
    outcomes = {"passes": result["pass"]}
    with tempfile.TemporaryDirectory() as scratch:
        outcomes["decodes"] = decodes_alike(model, Path(scratch))
        faulty = Path(scratch, "faulty" + model.path.suffix)
        for title in model.faults(faulty):
            failed = run("diff", model.source, faulty)["metrics"]["failed"]
            outcomes[title] = FAILURES[title] <= failed <= 2 * FAILURES[title]
    ratios = [max(each["metrics"].get(key, 0) for each in result["tensors"]) for key in RATIOS]
    wrong = [title for title, held in outcomes.items() if not held]
    verdict = "WRONG: " + ", ".join(wrong) if wrong else "ok"
    print(f"{name:32}", *(f"{ratio:6.2f}" for ratio in ratios), "", verdict, flush=True)
    return not wrong


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    folder, globs = Path(sys.argv[1]), sys.argv[2:] or ["*"]
    folder.mkdir(exist_ok=True)
    (source,) = {Path(hf_hub_download(MODEL, name)).parent for name in FILES}
    print(f"{'The largest step_ratio of any':32} tensor    row  block")
    held = [
        holds(name, make(source, folder / name))
        for family in (by_weight, compressor, llama_cpp, onnx_runtime)
        for name, make in family.MAKERS.items()
        if any(fnmatch.fnmatch(name, glob) for glob in globs)
    ]
    print(f"{sum(held)} of {len(held)} hold")
    return 0 if held and all(held) else 1


if __name__ == "__main__":
    sys.exit(main())
