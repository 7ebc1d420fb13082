#!/usr/bin/env python3
"""Checks te.compare on pretrained models: it must pass a correct port, and name a planted bug.

Usage: PYTHONPATH=build/python scripts/checks/python-models.py

It needs the packages of scripts/requirements.txt, and downloads ResNet-18 and SmolLM2-135M from
Hugging Face.
"""

import copy
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensoreval as te
import timm
import torch
import transformers

IMAGES = Path(__file__).resolve().parents[2] / "data-samples/images/golden.npy"
LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = "The tide was out by noon, and the children walked across the sand to the wreck."

# A title, the result, and the module at which it must fail, if any.
Check = tuple[str, te.Result, str | None]


def images() -> Any:
    pixels = torch.from_numpy(np.load(IMAGES)[:2]).permute(0, 3, 1, 2) / 127.5 - 1
    return torch.nn.functional.interpolate(pixels, (224, 224), mode="bilinear").contiguous()


def resnet_checks(folder: Path) -> Iterator[Check]:
    reference, x = timm.create_model("resnet18.a1_in1k", pretrained=True).eval(), images()
    buggy = copy.deepcopy(reference)
    # The kernel's height and width are exchanged, as a wrong layout of the weights would do.
    weight = buggy.layer3[1].conv1.weight
    weight.data = weight.data.transpose(2, 3).contiguous()
    for title, model, culprit in (("correct", reference, None), ("bug", buggy, "layer3.1.conv1")):
        port = copy.deepcopy(model).to(torch.bfloat16, memory_format=torch.channels_last)
        yield f"ResNet-18, bf16, {title}", te.compare(reference, port, x), culprit

    buggy = copy.deepcopy(reference)
    buggy.layer2[0].act2 = torch.nn.LeakyReLU()
    for exporter in ("torch.export", "TorchScript"):
        for title, model, culprit in (
            ("correct", reference, None),
            ("bug", buggy, "layer2.0.act2"),
        ):
            path = folder / f"{exporter}-{title}.onnx"
            torch.onnx.export(model, (x,), path, dynamo=exporter == "torch.export", verbose=False)
            result = te.compare(reference, path, x)
            yield f"ResNet-18, ONNX Runtime, by {exporter}, {title}", result, culprit


def language_model_checks() -> Iterator[Check]:
    def load(dtype: Any, attention: str) -> Any:
        return transformers.AutoModelForCausalLM.from_pretrained(
            LANGUAGE_MODEL, dtype=dtype, attn_implementation=attention
        ).eval()

    tokens = transformers.AutoTokenizer.from_pretrained(LANGUAGE_MODEL)(TEXT, return_tensors="pt")
    reference, port = load(torch.float32, "eager"), load(torch.bfloat16, "sdpa")
    yield "SmolLM2, bf16 with SDPA, correct", te.compare(reference, port, kwargs=tokens), None
    port.model.layers[12].mlp.act_fn = torch.nn.GELU()
    result = te.compare(reference, port, kwargs=tokens)
    yield "SmolLM2, bf16 with SDPA, bug", result, "model.layers.12.mlp.act_fn"


def main() -> int:
    wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        for checks in (resnet_checks(Path(folder)), language_model_checks()):
            for title, result, culprit in checks:
                starts = [
                    each.tensor for each in result.findings if each.kind == "first_divergence"
                ]
                is_right = starts == [culprit] if culprit else result.passed
                print(f"ok     {title}: {result!r}" if is_right else f"WRONG  {title}:\n{result}")
                wrong += not is_right
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
