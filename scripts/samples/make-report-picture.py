#!/usr/bin/env python3
"""Makes docs/report.png: the HTML report on the trace of a small transformer with a planted bug.

Usage: scripts/samples/make-report-picture.py [--binary build/bin/tensoreval]
"""

import argparse
import io
import shutil
import subprocess
import tempfile
from pathlib import Path

import torch
from ordered_safetensors import write_safetensors
from PIL import Image
from playwright.sync_api import sync_playwright
from torch import Tensor
from torch.nn import functional

ROOT = Path(__file__).resolve().parents[2]
LAYERS = 6
BUGGY_LAYER = 3
TOKENS = 24
WIDTH = 128


def trace(dtype: torch.dtype, has_bug: bool = False) -> dict[str, Tensor]:
    """Each module's output, with random weights. The bug is a window that drops early tokens."""
    random = torch.Generator().manual_seed(1)
    outputs: dict[str, Tensor] = {}

    def keep(name: str, output: Tensor) -> Tensor:
        outputs[name] = output.contiguous()
        return output

    def linear(name: str, x: Tensor, width: int = WIDTH) -> Tensor:
        weight = torch.randn(x.shape[-1], width, generator=random) / x.shape[-1] ** 0.5
        return keep(name, x @ weight.to(dtype))

    causal = torch.ones(TOKENS, TOKENS, dtype=torch.bool).tril()
    x = keep("embed", torch.randn(1, TOKENS, WIDTH, generator=random).to(dtype))
    for layer in range(LAYERS):
        name = f"layers.{layer}"
        normed = keep(f"{name}.norm", functional.layer_norm(x, [WIDTH]))
        q, k, v = (linear(f"{name}.{part}_proj", normed) for part in "qkv")
        mask = causal.triu(-11) if has_bug and layer == BUGGY_LAYER else causal
        mixed = keep(f"{name}.attention", functional.scaled_dot_product_attention(q, k, v, mask))
        x = x + linear(f"{name}.o_proj", mixed)
        hidden = linear(f"{name}.up_proj", functional.layer_norm(x, [WIDTH]), 4 * WIDTH)
        x = keep(name, x + linear(f"{name}.down_proj", functional.silu(hidden)))
    return outputs


def screenshot(page_path: Path) -> bytes:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 920})
        page.goto(page_path.as_uri())
        page.wait_for_timeout(200)  # Labels are fitted a frame after the layout.
        return bytes(page.screenshot())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "build/bin/tensoreval")
    binary = parser.parse_args().binary.resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_safetensors(folder / "golden.safetensors", trace(torch.float32))
        write_safetensors(folder / "bf16.safetensors", trace(torch.bfloat16))
        write_safetensors(folder / "port.safetensors", trace(torch.bfloat16, has_bug=True))
        inputs = ["golden.safetensors", "port.safetensors", "--baseline", "bf16.safetensors"]
        options = ["--trace", "--report", "report.html", "--report-only", "-q"]
        subprocess.run([binary, "diff", *inputs, *options], cwd=folder, check=True)
        picture = Image.open(io.BytesIO(screenshot(folder / "report.html")))
    picture.convert("RGB").save(ROOT / "docs/report.png", optimize=True)


if __name__ == "__main__":
    main()
