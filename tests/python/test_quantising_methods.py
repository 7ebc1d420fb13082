"""GPTQ and importance matrices, which leave some weights far from their source on purpose."""

import gguf
import numpy as np
import pytest
import quantisers
import tensoreval as te
from quantisers import f32, save_model
from support import normal, program, program_json

NAME = "layers.0.a.weight"
ROWS, COLUMNS, GROUP = 256, 256, 64


def gptq_codes(weight, scales):
    """Frantar et al. 2022, on inputs of which one token has a huge activation."""
    inputs = normal(512, COLUMNS, seed=1).astype(np.float64)
    inputs[0] *= 40
    inputs[0, 0] = 3000
    hessian = inputs.T @ inputs
    hessian += 0.01 * np.diag(hessian).mean() * np.eye(COLUMNS)
    inverse = np.linalg.cholesky(np.linalg.inv(hessian)).T
    left, codes = weight.astype(np.float64), np.zeros(weight.shape)
    for column in range(COLUMNS):
        step = scales[:, column // GROUP]
        codes[:, column] = np.clip(np.round(left[:, column] / step), -8, 7)
        error = (left[:, column] - codes[:, column] * step) / inverse[column, column]
        left[:, column:] -= np.outer(error, inverse[column, column:])
    return codes + 8


@pytest.fixture
def by_gptq():
    """The codes and scales of a weight that has one huge value in the huge activation's column."""
    weight = normal(ROWS, COLUMNS) / 20
    weight[7, :2] = 0.9, 3
    save_model("source", {NAME: weight})
    scales = (quantisers.by_block(weight, (1, GROUP)) / 7.5).astype(np.float16)
    codes = gptq_codes(weight, scales.astype(f32))
    codes[9] = np.clip(codes[9] + np.round(2 * normal(COLUMNS, seed=2)), 0, 15)
    return codes, scales


def judged(codes, scales, recipe=None, **settings):
    parts = {"_packed": quantisers.packed(codes, 4), "_scale": scales}
    parts["_shape"] = np.array(codes.shape)
    config = quantisers.compressed("pack-quantized", num_bits=4, group_size=GROUP, **settings)
    save_model("test", {NAME + end: part for end, part in parts.items()}, config)
    if recipe:
        with open("test/recipe.yaml", "w") as file:
            file.write(recipe)
    return te.diff("source", "test")


def test_a_noisy_row_passes_only_where_the_checkpoint_names_gptq(by_gptq):
    assert not judged(*by_gptq)
    assert judged(*by_gptq, actorder="static")
    assert not judged(*by_gptq, recipe="stage:\n  modifiers:\n    QuantizationModifier: {}\n")
    assert judged(*by_gptq, recipe="stage:\n  modifiers:\n    GPTQModifier: {}\n")


@pytest.mark.parametrize("fault", ["zeros", "other row", "offset", "scale", "all noisy"])
def test_gptq_excuses_no_fault(by_gptq, fault):
    codes, scales = by_gptq
    if fault == "scale":
        scales[20, 1] *= 2
    elif fault == "all noisy":
        codes = np.clip(codes + np.round(normal(ROWS, COLUMNS, seed=3)), 0, 15)
    else:
        codes[20] = {"zeros": 8, "other row": codes[21], "offset": np.maximum(codes[20] - 1, 0)}[
            fault
        ]
    assert not judged(codes, scales, actorder="static")


def write_q4_0(factors, has_importance=True):
    """Each block of 32 is multiplied by its factor before it is quantised."""
    weight = normal(ROWS, 2048) / 20
    save_model("source", {NAME: weight})
    writer = gguf.GGUFWriter("t.gguf", "other")
    if has_importance:
        writer.add_uint32("quantize.imatrix.entries_count", 1)
    kind = gguf.GGMLQuantizationType.Q4_0
    changed = weight * np.repeat(factors, 32, axis=1).astype(f32)
    writer.add_tensor(NAME, gguf.quantize(changed, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return "t.gguf"


@pytest.fixture
def sacrificed():
    """As llama-quantize leaves the blocks that share an important column."""
    factors = np.ones((ROWS, 64))
    factors[::10, 5] = np.geomspace(0.4, 2.5, len(factors[::10]))
    return factors


def test_blocks_beside_an_important_column_pass_only_with_an_importance_matrix(sacrificed):
    assert te.diff("source", write_q4_0(sacrificed))
    assert not te.diff("source", write_q4_0(sacrificed, has_importance=False))


@pytest.mark.parametrize(("rows", "factor"), [(33, 2), (33, 0), (slice(None), 0), (slice(None), 2)])
def test_an_importance_matrix_excuses_no_lone_block_and_no_lost_column(sacrificed, rows, factor):
    sacrificed[rows, 9] = factor
    result = te.diff("source", write_q4_0(sacrificed))
    assert not result
    assert ",288]" in result.tensors[NAME].notes[0]


def test_shards_count_the_rows_of_a_sacrifice_together(sacrificed):
    write_q4_0(sacrificed)
    for shard in range(8):
        program("diff", "source", "t.gguf", "--shard", f"{shard}/8", "--partial", "{}.part")
    merged = program_json("merge", *(f"{shard}.part" for shard in range(8)))
    assert merged["pass"]
    assert merged == program_json("diff", "source", "t.gguf")
