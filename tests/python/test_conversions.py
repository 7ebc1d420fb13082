"""Hugging Face checkpoints against GGUF files. The names and the blocks are the gguf package's."""

import gguf
import numpy as np
import pytest
import tensoreval as te
from gguf import GGMLQuantizationType as Type
from quantisers import f32, save_model
from support import decoded_on_each_isa, normal

HEADS = {"attention.head_count": 4, "attention.head_count_kv": 2}
ATTENTION = "self_attn.q_proj self_attn.k_proj self_attn.v_proj self_attn.o_proj"
MLP = "mlp.gate_proj mlp.up_proj mlp.down_proj"
NORMS = "input_layernorm post_attention_layernorm"
MORE_NORMS = "pre_feedforward_layernorm post_feedforward_layernorm"
HEAD_NORMS = "self_attn.q_norm self_attn.k_norm"
SHARED = " ".join(f"mlp.shared_expert.{part}_proj" for part in ("gate", "up", "down"))


def modules(layer, own, others):
    return [layer + name for name in own.split()] + others.split()


def decoder(*own):
    return modules("model.layers.0.", " ".join(own), "model.embed_tokens model.norm lm_head")


MODULES = {
    "llama": decoder(ATTENTION, MLP, NORMS, "block_sparse_moe.gate"),
    "qwen2": decoder(ATTENTION, MLP, NORMS),
    "qwen3": decoder(ATTENTION, MLP, NORMS, HEAD_NORMS),
    "qwen2moe": decoder(ATTENTION, NORMS, SHARED, "mlp.gate mlp.shared_expert_gate"),
    "qwen3moe": decoder(ATTENTION, NORMS, HEAD_NORMS, "mlp.gate"),
    "gemma": decoder(ATTENTION, MLP, NORMS)[:-1],
    "gemma2": decoder(ATTENTION, MLP, NORMS, MORE_NORMS)[:-1],
    "gemma3": decoder(ATTENTION, MLP, NORMS, MORE_NORMS, HEAD_NORMS),
    "gemma3n": decoder(ATTENTION, MLP, NORMS, MORE_NORMS, HEAD_NORMS)[:-1],
    "gemma4": decoder(ATTENTION, MLP, NORMS, MORE_NORMS, HEAD_NORMS)[:-1],
    "phi3": decoder("self_attn.qkv_proj self_attn.o_proj mlp.gate_up_proj mlp.down_proj", NORMS),
    "gpt-oss": decoder(ATTENTION, NORMS, "mlp.router"),
    "qwen3next": decoder(ATTENTION, NORMS, "linear_attn.norm linear_attn.out_proj"),
    "gpt2": modules(
        "transformer.h.0.",
        "ln_1 ln_2 attn.c_attn attn.c_proj mlp.c_fc mlp.c_proj",
        "transformer.wte transformer.wpe transformer.ln_f",
    ),
    "bert": modules(
        "encoder.layer.0.",
        "attention.self.query attention.self.key attention.self.value attention.output.dense "
        "attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm",
        "embeddings.word_embeddings embeddings.position_embeddings embeddings.LayerNorm "
        "embeddings.token_type_embeddings",
    ),
}


def write_gguf(architecture, tensors, counts=HEADS, kind=Type.Q8_0):
    writer = gguf.GGUFWriter("t.gguf", architecture)
    for key, value in counts.items():
        writer.add_uint32(f"{architecture}.{key}", value)
    for name, tensor in tensors.items():
        if tensor.dtype == np.uint8:
            writer.add_tensor(name, tensor, raw_dtype=kind)
        elif tensor.ndim > 1 and name.endswith("weight") and tensor.shape[-1] % 32 == 0:
            writer.add_tensor(
                name, gguf.quantize(np.array(tensor, order="C"), kind), raw_dtype=kind
            )
        else:
            writer.add_tensor(name, np.array(tensor, order="C"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return "t.gguf"


def source_of(architecture):
    tensors = {}
    for seed, name in enumerate(MODULES[architecture]):
        is_norm = "norm" in name.lower() or "ln_" in name
        tensors[name + ".weight"] = normal(*(64,) * (1 if is_norm else 2), seed=seed)
    save_model("source", tensors)
    return tensors


def converted_values(architecture, name, tensor):
    if architecture == "llama" and name.endswith(("q_proj.weight", "k_proj.weight")):
        heads = 4 if "q_proj" in name else 2
        return tensor.reshape(heads, 2, -1, 64).swapaxes(1, 2).reshape(tensor.shape)
    if architecture in ("gemma", "gemma2", "gemma3", "qwen3next") and name.endswith("norm.weight"):
        return tensor + ("linear_attn" not in name)
    return tensor.T if architecture == "gpt2" and ".c_" in name else tensor


def converted(architecture, tensors, forgotten=""):
    number = {name: key for key, name in gguf.MODEL_ARCH_NAMES.items()}[architecture]
    names = gguf.get_tensor_name_map(number, 1)
    return {
        names.get_name(name, (".weight", ".bias")): (
            tensor if name == forgotten else converted_values(architecture, name, tensor)
        )
        for name, tensor in tensors.items()
    }


def failing(result):
    return [name for name, item in result.tensors.items() if item.status != "pass"]


@pytest.mark.parametrize("architecture", MODULES)
def test_a_conversion_passes_with_no_options(architecture):
    tensors = source_of(architecture)
    result = te.diff("source", write_gguf(architecture, converted(architecture, tensors)))
    assert result, result
    assert set(result.tensors) == set(tensors)
    assert {item.test_name for item in result.tensors.values()} == set(te.load("t.gguf"))


@pytest.mark.parametrize(
    ("architecture", "name", "cause"),
    [
        ("llama", "model.layers.0.self_attn.k_proj.weight", "head_order"),
        ("gemma2", "model.layers.0.post_attention_layernorm.weight", "norm_offset"),
        ("gpt2", "transformer.h.0.attn.c_proj.weight", "not_transposed"),
    ],
)
def test_a_step_that_the_converter_forgot_is_named(architecture, name, cause):
    tensors = converted(architecture, source_of(architecture), forgotten=name)
    result = te.diff("source", write_gguf(architecture, tensors))
    assert failing(result) == [name]
    assert result.tensors[name].findings[0].cause == cause


def test_a_tensor_that_one_side_lacks_fails_but_a_computed_one_does_not():
    tensors = converted("llama", source_of("llama")) | {"rope_freqs.weight": normal(8)}
    assert te.diff("source", write_gguf("llama", tensors))
    assert not te.diff("source", write_gguf("llama", tensors | {"blk.0.more.weight": normal(8)}))
    del tensors["blk.0.ffn_up.weight"]
    result = te.diff("source", write_gguf("llama", tensors))
    assert failing(result) == ["model.layers.0.mlp.up_proj.weight"]


def test_a_tied_head_may_be_left_out_or_copied_but_another_head_may_not():
    embedding, other = normal(64, 64), normal(64, 64, seed=1)
    for own, theirs, is_right in [
        (embedding, None, True),
        (None, embedding, True),
        (other, None, False),
        (None, other, False),
    ]:
        source = {"model.embed_tokens.weight": embedding, "lm_head.weight": own}
        target = {"token_embd.weight": embedding, "output.weight": theirs}
        source, target = ({n: t for n, t in d.items() if t is not None} for d in (source, target))
        result = te.diff(save_model("source", source), write_gguf("qwen2", target))
        assert result.passed == is_right


def test_experts_are_stacked_in_numerical_order():
    experts = normal(12, 32, 64)
    name = "model.layers.0.block_sparse_moe.experts.{}.w3.weight".format
    save_model("source", {name(i): expert for i, expert in enumerate(experts)})
    assert te.diff("source", write_gguf("llama", {"blk.0.ffn_up_exps.weight": experts}))
    as_text = experts[sorted(range(12), key=str)]
    result = te.diff("source", write_gguf("llama", {"blk.0.ffn_up_exps.weight": as_text}))
    assert set(failing(result)) == {name(i) for i in range(2, 12)}
    more = np.concatenate([experts, experts[:1]])
    assert not te.diff("source", write_gguf("llama", {"blk.0.ffn_up_exps.weight": more}))


@pytest.mark.parametrize("architecture", ["qwen3moe", "gpt-oss"])
def test_experts_that_hold_gate_and_up_are_split(architecture):
    both = normal(3, 64, 64)
    turned = both.swapaxes(1, 2)
    halves = (
        np.split(both, 2, 1) if architecture == "qwen3moe" else [turned[:, ::2], turned[:, 1::2]]
    )
    save_model("source", {"model.layers.0.mlp.experts.gate_up_proj": both})
    names = ["blk.0.ffn_gate_exps.weight", "blk.0.ffn_up_exps.weight"]
    assert te.diff("source", write_gguf(architecture, dict(zip(names, halves, strict=True))))
    exchanged = dict(zip(names, halves[::-1], strict=True))
    assert len(failing(te.diff("source", write_gguf(architecture, exchanged)))) == 2


def test_linear_attention_has_its_value_heads_tiled():
    counts = {"group_count": 2, "time_step_rank": 6, "state_size": 4, "inner_size": 6 * 16}
    counts = {"ssm." + key: value for key, value in counts.items()}
    qkv, out, rates = normal(16 + 96, 32), normal(8, 96, seed=1), normal(6, seed=2)
    parts = {"in_proj_qkv.weight": qkv, "out_proj.weight": out, "A_log": rates}
    save_model("source", {"model.layers.0.linear_attn." + n: t for n, t in parts.items()})

    def tiled(rows):
        return rows.reshape(2, 3, -1).swapaxes(0, 1).reshape(rows.shape)

    tensors = {
        "blk.0.attn_qkv.weight": np.concatenate([qkv[:16], tiled(qkv[16:])]),
        "blk.0.ssm_out.weight": tiled(out.T).T,
        "blk.0.ssm_a": -np.exp(tiled(rates)),
    }
    result = te.diff("source", write_gguf("qwen35", tensors, counts))
    assert result, result
    as_source = dict(zip(tensors, (qkv, out, rates), strict=True))
    assert len(failing(te.diff("source", write_gguf("qwen35", as_source, counts)))) == 3


def test_a_rename_turns_the_table_off():
    write_gguf("qwen2", converted("qwen2", source_of("qwen2")))
    assert te.diff("source", "t.gguf", rename="^nothing=").metrics["missing"] == 12


@pytest.mark.parametrize("kind", gguf.quants._type_traits, ids=lambda kind: kind.name)
def test_a_block_type_gives_the_very_values_of_the_gguf_package(kind):
    blocks = np.random.default_rng(0).integers(0, 256, (64, 8 * gguf.GGML_QUANT_SIZES[kind][1]))
    blocks = blocks.astype(np.uint8)
    with np.errstate(all="ignore"):
        expected = gguf.dequantize(blocks, kind)
    path = write_gguf("none", {"w": blocks}, kind=kind)
    for found in (te.load(path)["w"], *decoded_on_each_isa(path)):
        np.testing.assert_array_equal(found.astype(f32), expected)


@pytest.mark.parametrize("kind", ["Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "MXFP4", "TQ2_0"])
def test_a_row_of_zeros_fails_in_a_large_tensor(kind):
    weight = normal(1024, 256)
    save_model("source", {"w.weight": weight})
    assert te.diff("source", write_gguf("none", {"w.weight": weight}, kind=Type[kind]))
    weight[600] = 0
    assert not te.diff("source", write_gguf("none", {"w.weight": weight}, kind=Type[kind]))


def test_pairing_by_values_takes_each_tensor_once_and_tries_its_transpose():
    a, b, c = normal(32, 64), normal(32, 64, seed=1), normal(48, 48, seed=2)
    result = te.diff({"a": a, "b": b, "c": c}, {"x": c.T, "y": b.T, "z": a}, pair="values")
    assert result, result
    assert [item.test_name for item in result.tensors.values()] == ["z", "y", "x"]
    assert not te.diff({"a": a, "b": b}, {"y": a.T, "z": a}, pair="values")
    b[20, 7] += 1
    result = te.diff({"a": a, "b": normal(32, 64, seed=1)}, {"y": b, "z": a}, pair="values")
    assert failing(result) == ["b"]
