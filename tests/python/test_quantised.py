"""Quantised checkpoints against their sources."""

from functools import partial
from pathlib import Path

import ml_dtypes as ml
import numpy as np
import pytest
import quantisers
import tensoreval as te
from quantisers import WRITERS, f32, quantised, save_model
from support import decoded_on_each_isa, normal, program, program_json

UP, DOWN = "model.layers.0.a.weight", "model.layers.1.a.weight"
SCALES = ("scale", "scales", "scale_inv", "qscale_weight", "SCB", "absmax")
every_format = pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)


@pytest.fixture
def weights():
    """Rows differ in size, as real ones do. They are saved as `source`."""
    sizes = np.geomspace(0.02, 0.08, 64, dtype=f32)[:, None]
    tensors = {UP: normal(64, 256) * sizes, DOWN: normal(64, 256, seed=1) * sizes}
    tensors["model.norm.weight"] = normal(256, seed=2)
    save_model("source", tensors)
    return tensors


def judged(tensors, config, **options):
    return te.diff("source", save_model("test", tensors, config), **options)


def failing(result):
    return [name for name, item in result.tensors.items() if item.status != "pass"]


@every_format
def test_a_format_decodes_by_its_definition_and_passes(weights, writer):
    result = judged(*quantised(weights, writer))
    assert result, result
    assert list(result.tensors) == sorted(weights)
    expected = writer(weights[UP])[2]
    np.testing.assert_allclose(te.load("test", dequantize=True)[UP], expected, 1e-6, 1e-8)
    for found in decoded_on_each_isa(f"test:{UP}"):
        np.testing.assert_allclose(found, expected, 1e-6, 1e-8)
    metrics = result.tensors[UP].metrics
    error = np.linalg.norm(expected - weights[UP]) / np.linalg.norm(weights[UP])
    assert metrics["rel_l2"] == pytest.approx(error, 1e-4)
    assert 0.5 < metrics["step_ratio"] < 1.5


@every_format
def test_one_zeroed_row_fails(weights, writer):
    weights[DOWN][5] = 0
    assert failing(judged(*quantised(weights, writer))) == [DOWN]


@every_format
def test_one_wrong_scale_fails(weights, writer):
    tensors, config = quantised(weights, writer)
    name = [name for name in tensors if "layers.1" in name and name.endswith(SCALES)]
    name = next(each for each in reversed(name) if "input" not in each and "global" not in each)
    scales = np.array(tensors[name], order="C")
    flat = scales.reshape(-1)
    flat[-1] = flat[-1] + 2 if flat.dtype == np.uint8 else flat[-1].astype(f32) * 3
    assert failing(judged(tensors | {name: scales}, config)) == [DOWN]


@every_format
def test_two_exchanged_tensors_fail(weights, writer):
    weights[UP], weights[DOWN] = weights[DOWN], weights[UP]
    assert failing(judged(*quantised(weights, writer))) == [UP, DOWN]


@every_format
def test_a_quantised_golden_earns_no_allowance(weights, writer):
    save_model("test", *quantised(weights, writer))
    decoded = te.load("test", dequantize=True)
    assert te.diff("test", save_model("right", decoded))
    assert failing(te.diff("test", "source")) == [UP, DOWN]


def test_two_checkpoints_of_one_format_are_compared_as_stored(weights):
    tensors, config = quantised(weights, quantisers.awq)
    save_model("a", tensors, config)
    tensors["model.layers.0.a.qweight"][3, 1] ^= 1
    save_model("b", tensors, config)
    assert failing(te.diff("a", "b")) == ["model.layers.0.a.qweight"]
    assert failing(te.diff("a", "b", dequantize=True)) == [UP]


def swapped_nibbles(words):
    octets = np.ascontiguousarray(words).view(np.uint8)
    return (octets << 4 | octets >> 4).view(words.dtype)


@pytest.mark.parametrize(
    ("writer", "part", "change", "cause"),
    [
        ("fp8-channel", "weight_scale", np.reciprocal, "inverted_scale"),
        ("fp8-short-blocks", "weight_scale_inv", np.reciprocal, "inverted_scale"),
        ("nvfp4-modelopt", "weight_scale_2", np.reciprocal, "inverted_scale"),
        ("nvfp4-compressed", "weight_global_scale", np.reciprocal, "inverted_scale"),
        ("gptq", "qzeros", lambda words: words + 0x11111111, "zero_point"),
        ("packed-int4", "weight_packed", swapped_nibbles, "nibble_order"),
        ("bnb-4", "weight", swapped_nibbles, "nibble_order"),
        ("packed-int4", "weight_packed", lambda words: words ^ np.int32(-0x77777778), "sign"),
    ],
)
def test_a_common_mistake_is_named(weights, writer, part, change, cause):
    tensors, config = quantised(weights, WRITERS[writer])
    name = f"model.layers.1.a.{part}"
    result = judged(tensors | {name: change(tensors[name])}, config)
    assert failing(result) == [DOWN]
    assert result.tensors[DOWN].findings[0].cause == cause


def test_codes_that_were_never_divided_by_their_scale_are_named(weights):
    tensors, config = quantised(weights, WRITERS["fp8-channel"])
    result = judged(tensors | {UP: weights[UP].astype(ml.float8_e4m3fn)}, config)
    assert result.tensors[UP].findings[0].cause == "missing_scale"


def test_awq_packed_in_the_plain_order_is_named(weights):
    result = judged(*quantised(weights, partial(quantisers.awq, order=tuple(range(8)))))
    assert result.tensors[UP].findings[0].cause == "nibble_order"


def test_fnuz_codes_labelled_fn_are_named(weights):
    writer = partial(quantisers.fp8, block=(1, 256), dtype=ml.float8_e4m3fnuz)
    tensors, config = quantised(weights, writer)
    result = judged(tensors | {n: tensors[n].view(ml.float8_e4m3fn) for n in (UP, DOWN)}, config)
    assert result.tensors[UP].findings[0].dtype == "f8e4m3fnuz"


@pytest.mark.parametrize(
    ("writer", "settings", "without", "cause"),
    [
        ("gptq", {"bits": 8}, "", "gives bits as 8"),
        ("gptq", {"group_size": 128}, "", "do not fit"),
        ("gptq", {"checkpoint_format": "marlin"}, "", "marlin"),
        ("gptq", {"quant_method": "awq", "checkpoint_format": None}, "", "GPTQ's"),
        ("gptq", {}, "scales", "scales"),
        ("awq", {"version": "gemv"}, "", "gemv"),
        ("fp8-channel", {}, "weight_scale", "scale is missing"),
        ("fp8-channel", {"quant_method": "hqq"}, "", "hqq"),
        ("fp8-short-blocks", {"weight_block_size": [128, 128]}, "", "do not fit"),
        ("fp8-short-blocks", {"weight_block_size": None}, "", "size of a block"),
        ("nvfp4-modelopt", {}, "weight_scale_2", "weight_scale_2"),
        ("nvfp4-compressed", {"quant_method": "modelopt"}, "", "says modelopt"),
        ("int8-zero-points", {}, "weight_zero_point", "weight_zero_point"),
        ("mlx-4", {"bits": 8}, "", "do not fit"),
        ("mlx-4", {"bits": None}, "", "config.json"),
    ],
)
def test_parts_that_do_not_fit_are_refused_by_name(weights, writer, settings, without, cause):
    tensors, config = quantised(weights, WRITERS[writer])
    tensors.pop(f"model.layers.0.a.{without}", None)
    done = program("diff", "source", save_model("test", tensors, config | settings))
    assert (done.returncode, done.stdout) == (2, "")
    message = " ".join(done.stderr.split())
    assert cause in message
    assert "model.layers.0.a." in message


def test_rotated_weights_are_said_to_be_beyond_judging():
    weights = {f"layers.{i}.a.weight": normal(64, 256, seed=i) for i in range(4)}
    save_model("source", weights)
    rotation = np.linalg.qr(normal(256, 256, seed=9))[0]
    result = judged(*quantised({n: w @ rotation for n, w in weights.items()}, quantisers.awq))
    assert not result
    assert "rotated" in result.findings[0].message


def llama_layer():
    shapes = dict.fromkeys(("self_attn.q", "self_attn.k", "self_attn.v", "self_attn.o"), (128, 128))
    shapes |= {"mlp.gate": (256, 128), "mlp.up": (256, 128), "mlp.down": (128, 256)}
    layer = {f"{n}_proj": normal(*s, seed=i) / 20 for i, (n, s) in enumerate(shapes.items())}
    for i, norm in enumerate(("input_layernorm", "post_attention_layernorm")):
        layer[norm] = 1 + normal(128, seed=20 + i) / 10
    return layer


def as_model(layer):
    return {f"model.layers.0.{name}.weight": weight for name, weight in layer.items()}


def with_folded_factors(layer, forgotten=None):
    for producer, consumers in {
        "input_layernorm": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
        "self_attn.v_proj": ("self_attn.o_proj",),
        "post_attention_layernorm": ("mlp.gate_proj", "mlp.up_proj"),
        "mlp.up_proj": ("mlp.down_proj",),
    }.items():
        factors = np.exp(normal(len(layer[producer]), seed=len(producer)) / 3)
        for name in set(consumers) - {forgotten}:
            layer[name] = layer[name] * factors
        if producer != forgotten:
            layer[producer] = (layer[producer].T / factors).T
    return as_model(layer)


def test_factors_that_awq_folds_in_are_fitted_and_reported():
    save_model("source", as_model(llama_layer()))
    result = judged(*quantised(with_folded_factors(llama_layer()), quantisers.awq))
    assert result, result
    assert "multiplied by" in result.tensors["model.layers.0.mlp.down_proj.weight"].notes[0]


@pytest.mark.parametrize(
    "forgotten", ["input_layernorm", "self_attn.k_proj", "mlp.up_proj", "mlp.down_proj"]
)
def test_a_factor_that_is_folded_into_one_side_only_fails(forgotten):
    save_model("source", as_model(llama_layer()))
    assert not judged(*quantised(with_folded_factors(llama_layer(), forgotten), quantisers.awq))


def test_the_summary_gives_error_and_bits_by_kind_and_by_layer(weights):
    weights["model.layers.1.b.weight"] = normal(64, 256, seed=3)
    save_model("source", weights)
    tensors, config = quantised(weights, WRITERS["packed-int4"])
    result = judged(tensors, config)
    errors = {n: WRITERS["packed-int4"](w)[2] - w for n, w in weights.items() if w.ndim == 2}

    def error_of(*names):
        return np.linalg.norm([errors[n] for n in names]) / np.linalg.norm(
            [weights[n] for n in names]
        )

    kind = result.by_kind["model.layers.*.a.weight"]
    assert kind["rel_l2"] == pytest.approx(error_of(UP, DOWN), 1e-5)
    assert kind["bits_per_weight"] == pytest.approx(4 + 16 / 64, abs=0.01)
    assert result.by_layer["model.layers.0"]["rel_l2"] == pytest.approx(error_of(UP), 1e-5)
    for groups in (result.by_kind, result.by_layer):
        found = [group["rel_l2"] for group in groups.values()]
        assert found == sorted(found, reverse=True)
    assert "model.layers.*.b.weight" in str(result)


def test_shards_give_the_result_of_one_run(weights):
    weights[DOWN][5] = 0
    save_model("test", *quantised(weights, WRITERS["gptq-v2-shuffled"]))
    for shard in range(3):
        done = program("diff", "source", "test", "--shard", f"{shard}/3", "--partial", "{}.part")
        assert done.returncode == 0, done.stderr
    assert program_json("merge", "0.part", "1.part", "2.part") == program_json(
        "diff", "source", "test"
    )


def test_the_tools_dequantise_on_request(weights):
    save_model("test", *quantised(weights, quantisers.awq))
    expected = quantisers.awq(weights[UP])[2]
    assert program("dump", f"test:{UP}", "up.npy", "--dequantize").returncode == 0
    np.testing.assert_array_equal(np.load("up.npy"), expected)
    stats = program_json("stats", f"test:{UP}", "--dequantize")["tensors"][0]["metrics"]
    assert stats["max"] == pytest.approx(expected.max())
    assert "qweight" in program("print", "test").stdout
    assert "qweight" not in program("print", "test", "--dequantize").stdout


def test_experts_of_gpt_oss_are_decoded_and_transposed():
    name, experts = "model.layers.0.mlp.experts.down_proj", normal(3, 32, 64)
    parts = quantisers.mxfp4(experts.reshape(-1, 64))[0]
    tensors = {
        name + "_blocks": parts["weight_packed"].reshape(3, 32, 2, 16),
        name + "_scales": parts["weight_scale"].reshape(3, 32, 2),
    }
    save_model("source", {name: experts.swapaxes(1, 2)})
    assert judged(tensors, {"quant_method": "mxfp4"})
    save_model("source", {name: experts[::-1].swapaxes(1, 2)})
    assert not judged(tensors, {"quant_method": "mxfp4"})


@pytest.mark.parametrize(("axis", "block"), [(1, None), (-1, None), (None, (1, 4, 1))])
def test_a_scale_and_a_zero_point_may_be_tensors(axis, block):
    golden = normal(2, 16, 9)
    shape = (2, 4, 9) if block else [n if i == axis % 3 else 1 for i, n in enumerate(golden.shape)]
    scales = (0.03 + np.abs(normal(*shape, seed=1)) / 30).astype(f32)
    zeros = (120 + 5 * normal(*shape, seed=2)).astype(np.uint8)
    scale, zero = (each.repeat(4, 1) if block else each for each in (scales, zeros))
    codes = (np.round(golden / scale) + zero).astype(np.uint8)
    for name, tensor in {"g": golden, "s": scales, "z": zeros}.items():
        np.save(name, tensor if block or name == "g" else tensor.ravel())
    options = ["--test-scale", "s.npy", "--test-zero-point", "z.npy"]
    options += [] if block else [f"--test-scale-axis={axis}"]
    np.save("t", codes)
    assert program("diff", "g.npy", "t.npy", *options).returncode == 0
    codes[1, 3, 2] += 2
    np.save("t", codes)
    assert program("diff", "g.npy", "t.npy", *options).returncode == 1


def test_a_missing_weight_is_not_matched_with_a_scale(weights):
    tensors = {"x." + name: part for name, part in WRITERS["packed-int4"](weights[UP])[0].items()}
    save_model("source", {"y.weight": weights[UP]})
    assert "weight_s" not in str(judged(tensors, None))


def test_renames_may_stand_in_a_rules_file_and_apply_to_golden():
    np.savez("g", **{"module.fc": normal(8)})
    np.savez("t", **{"net/fc": normal(8)})
    Path("r.toml").write_text("rename = ['^net/=']\ngolden_rename = ['^module\\.=']\n")
    assert program_json("diff", "g.npz", "t.npz", "--rules", "r.toml")["tensors"][0]["name"] == "fc"
    assert program("diff", "g.npz", "t.npz", "--golden-rename", r"module\.=net/").returncode == 0


def test_a_doubled_scale_shows_in_three_bits(weights):
    tensors, config = quantised(weights, partial(quantisers.pack_quantized, bits=3, symmetric=True))
    tensors["model.layers.1.a.weight_scale"][30, 1] *= 2
    assert failing(judged(tensors, config)) == [DOWN]


def test_a_folded_column_that_is_rounded_to_zero_does_not_contradict_its_norm():
    layer = llama_layer()
    for name in ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"):
        layer[name][:, 3] /= 40
        layer[name][0, 3] = 0.012
    save_model("source", as_model(layer))
    result = judged(*quantised(with_folded_factors(layer), quantisers.awq))
    assert result, result
