#include "lib/inputs/checkpoints/conversion_table.h"

#include <algorithm>
#include <array>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/inputs/checkpoints/conversion_changes.h"
#include "lib/inputs/selection.h"

namespace tensoreval {
namespace {

constexpr std::string_view kArchitectures =
    "llama qwen2 qwen3 qwen2moe qwen3moe qwen3next qwen35 qwen35moe gemma gemma2 gemma3 gemma3n "
    "gemma4 phi3 gpt-oss gpt2 bert";
constexpr std::string_view kQwen35 = "qwen35 qwen35moe";

using namespace conversion;

// clang-format off
constexpr auto kConversionRows = std::to_array<ConversionRow>({
    {"embed_tokens", "token_embd", "gemma3", nullptr, tokenizer_rows},
    {"embed_tokens", "token_embd"},
    {"norm", "output_norm"},
    {"lm_head", "output"},
    {"input_layernorm", "attn_norm"},
    {"self_attn.q_proj", "attn_q", "llama", query_order},
    {"self_attn.k_proj", "attn_k", "llama", key_order},
    {"self_attn.q_proj", "attn_q"},
    {"self_attn.k_proj", "attn_k"},
    {"self_attn.v_proj", "attn_v"},
    {"self_attn.qkv_proj", "attn_qkv"},
    {"self_attn.o_proj", "attn_output"},
    {"self_attn.q_norm", "attn_q_norm"},
    {"self_attn.k_norm", "attn_k_norm"},
    {"self_attn.sinks", "attn_sinks.weight"},
    {"post_attention_layernorm", "post_attention_norm"},
    {"post_attention_layernorm", "ffn_norm", "llama qwen2 qwen3 qwen2moe qwen3moe gemma phi3"},
    {"pre_feedforward_layernorm", "ffn_norm"},
    {"post_feedforward_layernorm", "post_ffw_norm"},
    {"mlp.gate_proj", "ffn_gate"},
    {"mlp.up_proj", "ffn_up"},
    {"mlp.gate_up_proj", "ffn_up"},
    {"mlp.down_proj", "ffn_down"},

    // Mixtures of experts
    {"mlp.gate", "ffn_gate_inp"},
    {"mlp.router", "ffn_gate_inp"},
    {"block_sparse_moe.gate", "ffn_gate_inp"},
    {"mlp.experts.#.gate_proj", "ffn_gate_exps"},
    {"mlp.experts.#.up_proj", "ffn_up_exps"},
    {"mlp.experts.#.down_proj", "ffn_down_exps"},
    {"mlp.experts.#.gate_proj", "ffn_gate_up_exps", "", first_half},
    {"mlp.experts.#.up_proj", "ffn_gate_up_exps", "", second_half},
    {"block_sparse_moe.experts.#.w1", "ffn_gate_exps"},
    {"block_sparse_moe.experts.#.w3", "ffn_up_exps"},
    {"block_sparse_moe.experts.#.w2", "ffn_down_exps"},
    {"block_sparse_moe.experts.#.w1", "ffn_gate_up_exps", "", first_half},
    {"block_sparse_moe.experts.#.w3", "ffn_gate_up_exps", "", second_half},
    {"mlp.experts.gate_up_proj", "ffn_gate_exps.weight", "gpt-oss", transposed, even_columns, "[gate]"},
    {"mlp.experts.gate_up_proj", "ffn_up_exps.weight", "gpt-oss", transposed, odd_columns, "[up]"},
    {"mlp.experts.gate_up_proj_bias", "ffn_gate_exps.bias", "gpt-oss", nullptr, even_columns, "[gate]"},
    {"mlp.experts.gate_up_proj_bias", "ffn_up_exps.bias", "gpt-oss", nullptr, odd_columns, "[up]"},
    {"mlp.experts.down_proj", "ffn_down_exps.weight", "gpt-oss", transposed},
    {"mlp.experts.down_proj_bias", "ffn_down_exps.bias", "gpt-oss"},
    {"mlp.experts.gate_up_proj", "ffn_gate_exps.weight", "", nullptr, first_half, "[gate]"},
    {"mlp.experts.gate_up_proj", "ffn_up_exps.weight", "", nullptr, second_half, "[up]"},
    {"mlp.experts.gate_up_proj", "ffn_gate_up_exps.weight"},
    {"mlp.experts.down_proj", "ffn_down_exps.weight"},
    {"mlp.shared_expert.gate_proj", "ffn_gate_shexp"},
    {"mlp.shared_expert.up_proj", "ffn_up_shexp"},
    {"mlp.shared_expert.down_proj", "ffn_down_shexp"},
    {"mlp.shared_expert_gate", "ffn_gate_inp_shexp", "", same_shape},

    // Linear attention
    {"linear_attn.in_proj_qkv", "attn_qkv", kQwen35, value_heads},
    {"linear_attn.in_proj_z", "attn_gate", kQwen35, value_heads},
    {"linear_attn.in_proj_a", "ssm_alpha", kQwen35, value_heads},
    {"linear_attn.in_proj_b", "ssm_beta", kQwen35, value_heads},
    {"linear_attn.A_log", "ssm_a", kQwen35, value_heads, negated_exponential},
    {"linear_attn.dt_bias", "ssm_dt.bias", kQwen35, value_heads},
    {"linear_attn.conv1d", "ssm_conv1d", kQwen35, value_heads},
    {"linear_attn.out_proj", "ssm_out", kQwen35, nullptr, value_head_columns},
    {"linear_attn.in_proj_qkvz", "attn_qkv", "", nullptr, qkv_rows, "[qkv]"},
    {"linear_attn.in_proj_qkvz", "attn_gate", "", nullptr, z_rows, "[z]"},
    {"linear_attn.in_proj_ba", "ssm_ba"},
    {"linear_attn.A_log", "ssm_a", "", nullptr, negated_exponential},
    {"linear_attn.dt_bias", "ssm_dt.bias"},
    {"linear_attn.conv1d", "ssm_conv1d", "", same_shape},
    {"linear_attn.norm", "ssm_norm"},
    {"linear_attn.out_proj", "ssm_out"},

    // GPT-2
    {"wte", "token_embd"},
    {"wpe", "position_embd"},
    {"ln_f", "output_norm"},
    {"ln_1", "attn_norm"},
    {"ln_2", "ffn_norm"},
    {"attn.c_attn", "attn_qkv", "gpt2", transposed},
    {"attn.c_proj", "attn_output", "gpt2", transposed},
    {"mlp.c_fc", "ffn_up", "gpt2", transposed},
    {"mlp.c_proj", "ffn_down", "gpt2", transposed},

    // BERT
    {"embeddings.word_embeddings", "token_embd"},
    {"embeddings.position_embeddings", "position_embd", "", nullptr, positions_after_padding},
    {"embeddings.token_type_embeddings", "token_types", "", same_shape},
    {"embeddings.LayerNorm", "token_embd_norm"},
    {"attention.self.query", "attn_q"},
    {"attention.self.key", "attn_k"},
    {"attention.self.value", "attn_v"},
    {"attention.output.dense", "attn_output"},
    {"attention.output.LayerNorm", "attn_output_norm"},
    {"intermediate.dense", "ffn_up"},
    {"output.dense", "ffn_down"},
    {"output.LayerNorm", "layer_output_norm"},
    {"classifier.dense", "cls"},
    {"classifier.out_proj", "cls.output", "", same_shape},
    {"classifier", "cls.output", "", same_shape},
    {"classifier", "cls", "", same_shape},
});
// clang-format on

bool matches_any_word(std::string_view globs, std::string_view name) {
  const std::vector<std::string_view> all = split(globs, ' ');
  return matches_any({all.begin(), all.end()}, std::string(name));
}

}  // namespace

std::int64_t ConvertedModel::count(std::string_view key) const {
  const std::string name = fmt::format("{}.{}", gguf.architecture, key);
  const auto found = gguf.counts.find(name);
  if (found == gguf.counts.end() || found->second < 1)
    fail("the GGUF's metadata lacks {}, which says how its rows are ordered", name);
  return found->second;
}

std::span<const ConversionRow> conversion_rows() {
  return kConversionRows;
}

bool has_architecture(std::string_view architectures, std::string_view architecture) {
  const std::vector<std::string_view> all = split(architectures, ' ');
  return std::find(all.begin(), all.end(), architecture) != all.end();
}

bool is_known_architecture(std::string_view architecture) {
  return has_architecture(kArchitectures, architecture);
}

bool gains_one(std::string_view architecture, std::string_view name) {
  return name.ends_with("norm.weight") && !name.ends_with("linear_attn.norm.weight") &&
         has_architecture("gemma gemma2 gemma3 qwen3next qwen35 qwen35moe", architecture);
}

bool is_dropped_in_conversion(std::string_view architecture, std::string_view name) {
  return matches_any_word(
             "*.rotary_emb.inv_freq *.attention.bias *.attention.masked_bias *.attn.bias "
             "*.attn.masked_bias *vision_tower.* *audio_tower.* *multi_modal_projector.* "
             "*visual.* mtp.*",
             name) ||
         (architecture == "bert" &&
          matches_any_word("*embeddings.position_ids *pooler.dense.* cls.predictions* "
                           "cls.seq_relationship* lm_head.*",
                           name));
}

bool is_computed_in_conversion(std::string_view name) {
  return matches_any_word("rope_freqs.weight rope_factors_long.weight rope_factors_short.weight",
                          name);
}

}  // namespace tensoreval
