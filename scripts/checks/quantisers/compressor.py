"""compressed-tensors, written by llm-compressor: plain rounding, GPTQ, AWQ and SmoothQuant."""

import importlib
import json
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import torch
import transformers
from safetensors.torch import load_file

from .model import ROW, VICTIM, Quantised, Tensors, calibration_text, faults_in

TOKENS = 256
SAMPLES = 4


def recipe_for(method: str, preset: str) -> list[Any]:
    def modifiers(name: str) -> Any:
        return importlib.import_module("llmcompressor.modifiers." + name)

    formats = importlib.import_module("compressed_tensors.quantization")
    scheme = formats.preset_name_to_scheme(preset, ["Linear"])
    # The model's width is no multiple of 128.
    if scheme.weights.group_size == 128:
        scheme.weights.group_size = 64
    settings = {"config_groups": {"group_0": scheme}, "ignore": ["lm_head"]}
    if method == "gptq":
        return [modifiers("gptq").GPTQModifier(**settings)]
    rounding = modifiers("quantization").QuantizationModifier(**settings)
    if method == "awq":
        return [modifiers("transform").AWQModifier(n_grid=5), rounding]
    if method == "smoothquant":
        return [modifiers("transform").SmoothQuantModifier(), rounding]
    return [rounding]


def compress(source: Path, folder: Path, method: str, preset: str) -> None:
    model = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=torch.bfloat16)
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    calibration = {}
    if method != "plain":
        tokens = torch.tensor(tokenizer(calibration_text()).input_ids[: SAMPLES * TOKENS])
        rows = tokens.reshape(SAMPLES, TOKENS)
        columns = {"input_ids": rows.tolist(), "attention_mask": torch.ones_like(rows).tolist()}
        calibration = {
            "dataset": importlib.import_module("datasets").Dataset.from_dict(columns),
            "num_calibration_samples": SAMPLES,
            "max_seq_length": TOKENS,
        }
    # Its AWQ pins memory, which needs a GPU.
    with mock.patch.object(torch.Tensor, "pin_memory", lambda tensor: tensor):
        importlib.import_module("llmcompressor").oneshot(
            model=model, processor=tokenizer, recipe=recipe_for(method, preset), **calibration
        )
    model.save_pretrained(folder, save_compressed=True)


def decoded_by_library(tensors: Tensors, config: dict[str, Any], module: str) -> Any:
    library = importlib.import_module("compressed_tensors")
    scheme = library.quantization.QuantizationScheme.model_validate(
        config["config_groups"]["group_0"]
    )
    parts = {n.removeprefix(module): t for n, t in tensors.items() if n.startswith(module)}
    compressor = library.BaseCompressor.get_value_from_registry(config["format"])
    return compressor.decompress(parts, scheme)["weight"]


def quantise(source: Path, folder: Path, method: str, preset: str) -> Quantised:
    if not (folder / "model.safetensors").exists():
        compress(source, folder, method, preset)
    tensors = load_file(folder / "model.safetensors")
    config = json.loads((folder / "config.json").read_text())
    decoded = {
        VICTIM + "weight": decoded_by_library(tensors, config["quantization_config"], VICTIM)
    }
    scales = tensors[VICTIM + "weight_scale"].clone()
    scales.view(torch.uint8)[ROW] = 0
    faults = faults_in(tensors, config, {VICTIM + "weight_scale": scales}, "weight_scale")
    return Quantised(source, folder, decoded, faults, rounding=2**-7)


RECIPES = {
    "plain": "FP8_DYNAMIC W8A8 W4A16 W4A16_ASYM W3A16 NVFP4A16 MXFP4A16 MXFP8A16",
    "gptq": "W4A16",
    "awq": "W4A16_ASYM",
    "smoothquant": "W8A8",
}
MAKERS = {
    f"compressor-{method}-{preset}": partial(quantise, method=method, preset=preset)
    for method, presets in RECIPES.items()
    for preset in presets.split()
}
