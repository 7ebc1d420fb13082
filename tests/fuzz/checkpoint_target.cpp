// A whole `diff` of a source and its quantised or converted checkpoint.
//
// The input lists the two, since mutations of their files would seldom keep them readable. Its
// first line is TEST's config.json, or a GGUF's architecture and its KEY=COUNT. Each other line is
// `g` or `t`, a name, a type, a shape, and perhaps values; else the data is noise.
#include <fmt/core.h>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "tests/fuzz/targets.h"
#include "tests/fuzz/whole_run.h"
#include "tests/support/containers.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

constexpr std::int64_t kMostElements = 1 << 12;

std::int64_t listed_integer(std::string_view text) {
  const std::optional<std::int64_t> value = to_integer(text);
  if (!value) fail("not an integer");
  return *value;
}

struct ListedTensor {
  std::string name;
  std::string type;
  Shape shape;
  std::int64_t count = 1;
  std::string values;

  explicit ListedTensor(const std::vector<std::string_view>& words)
      : name(words[1]), type(words[2]), values(words.size() > 4 ? words[4] : "") {
    for (const std::string_view extent : split(words[3], ',')) {
      if (extent.empty()) continue;
      shape.push_back(std::clamp<std::int64_t>(listed_integer(extent), 0, kMostElements));
      if ((count *= shape.back()) > kMostElements) fail("too large");
    }
  }

  [[nodiscard]] std::string bytes(DType dtype) const {
    if (values.starts_with('{'))
      return (values + std::string(count * 8, ' ')).substr(0, count * size_of(dtype));
    if (values.empty() && !is_float(dtype)) return noise_bytes(count * size_of(dtype));
    std::vector<double> reals = normal_values(count, 1);
    const std::vector<std::string_view> given = split(values, ',');
    for (std::int64_t i = 0; i < count && !values.empty(); ++i)
      reals[i] = static_cast<double>(listed_integer(given[i % given.size()]));
    return stored_bytes(dtype, reals);
  }
};

std::string listed_safetensors(const std::vector<ListedTensor>& tensors) {
  std::vector<std::string> entries;
  std::string data;
  for (const ListedTensor& tensor : tensors) {
    const std::size_t start = data.size();
    data += tensor.bytes(parse_dtype(tensor.type));
    entries.push_back(fmt::format(R"("{}":{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})",
                                  tensor.name, tensor.type, join_integers(tensor.shape, ","), start,
                                  data.size()));
  }
  return safetensors_file("{" + join(entries, ",") + "}", data);
}

std::string listed_gguf(std::string_view heading, const std::vector<ListedTensor>& tensors) {
  GgufForm form;
  for (const std::string_view word : split(heading, ' ')) {
    const std::size_t sign = word.find('=');
    if (sign == std::string_view::npos) {
      form.architecture = word;
    } else {
      form.counts.emplace_back(word.substr(0, sign), listed_integer(word.substr(sign + 1)));
    }
  }
  std::vector<GgufTensor> stored;
  stored.reserve(tensors.size());
  for (const ListedTensor& tensor : tensors) {
    stored.push_back({tensor.name, tensor.shape,
                      static_cast<std::uint32_t>(listed_integer(tensor.type)),
                      tensor.bytes(DType::f32)});
  }
  return gguf_file(stored, form);
}

void compare_listed(std::string_view input) {
  const std::string_view heading = input.substr(0, input.find('\n'));
  std::vector<ListedTensor> golden;
  std::vector<ListedTensor> test;
  for (const std::string_view line : split(input.substr(heading.size()), '\n')) {
    const std::vector<std::string_view> words = split(line, ' ');
    if (words.size() >= 4) (words[0] == "g" ? golden : test).emplace_back(words);
  }
  TemporaryFolder folder;
  const bool is_gguf = !heading.starts_with('{');
  if (!is_gguf) folder.write("config.json", heading);
  const std::string path = is_gguf ? folder.write("t.gguf", listed_gguf(heading, test))
                                   : folder.write("model.safetensors", listed_safetensors(test));

  run_and_report("diff", {{"GOLDEN", folder.write("g.safetensors", listed_safetensors(golden))},
                          {"TEST", path},
                          {"pair", "values"}});
}

std::string seed(std::string_view configuration, std::string_view tensors) {
  return fmt::format("{}\n{}", configuration, tensors);
}

std::string with_method(std::string_view settings, std::string_view parts) {
  return seed(fmt::format(R"({{"quantization_config":{{"quant_method":{}}}}})", settings),
              fmt::format("g m.weight F32 8,32\n{}", parts));
}

std::vector<std::string> checkpoint_seeds() {
  const std::string group = R"("compressed-tensors","config_groups":{"a":{"weights":)";
  return {
      with_method(R"("fp8","weight_block_size":[3,16])",
                  "t m.weight F8_E4M3 8,32\nt m.weight_scale_inv F32 3,2\nt m.input_scale F32 1"),
      with_method(R"("modelopt")",
                  "t m.weight U8 8,16\nt m.weight_scale F8_E4M3 8,2\nt m.weight_scale_2 F32 ,"),
      with_method(
          group + R"({"num_bits":4,"group_size":16,"symmetric":false}}})",
          "t m.weight_packed I32 8,4\nt m.weight_scale F16 8,2\nt m.weight_shape I64 2 8,32\n"
          "t m.weight_zero_point I32 1,2\nt m.weight_g_idx I32 32 0,1"),
      with_method(group + R"({"num_bits":8,"type":"int","strategy":"channel"}}})",
                  "t m.weight I8 8,32\nt m.weight_scale BF16 8,1\nt m.weight_zero_point I8 8,1"),
      with_method(group + R"({"num_bits":4,"type":"float"}}})",
                  "t m.weight_packed U8 8,16\nt m.weight_scale U8 8,1 127"),
      with_method(R"("gptq","bits":4,"group_size":16,"desc_act":true)",
                  "t m.qweight I32 4,8\nt m.qzeros I32 2,1\nt m.scales F16 2,8\n"
                  "t m.g_idx I32 32 1,0\nt m.bias F16 8"),
      with_method(R"("awq","version":"gemm")",
                  "t m.qweight I32 32,1\nt m.qzeros I32 2,1\nt m.scales F16 2,8"),
      with_method(R"("bitsandbytes")",
                  "t m.weight U8 128,1\nt m.weight.quant_map F32 16\nt m.weight.absmax U8 4\n"
                  "t m.weight.nested_quant_map F32 256\nt m.weight.nested_absmax F32 2\n"
                  "t m.weight.quant_state.bitsandbytes__nf4 U8 80 "
                  R"({"blocksize":64,"shape":[8,32],"nested_blocksize":2,"nested_offset":0.5})"),
      with_method(R"("bitsandbytes")", "t m.weight I8 8,32\nt m.SCB F32 8"),
      with_method(R"("mxfp4")", "g e F32 2,32,3\nt e_blocks U8 2,3,1,16\nt e_scales U8 2,3,1 127"),
      seed(R"({"quantization":{"bits":3,"group_size":32,"mode":"affine","n":{"bits":4}}})",
           "g m.weight F32 2,32\nt m.weight U32 2,3\nt m.scales F16 2,1\nt m.biases F16 2,1"),
      seed("{}",
           "g l.0.input_layernorm.weight F32 8 2\nt l.0.input_layernorm.weight F32 8 1\n"
           "g l.0.v_proj.weight F32 8,8 1,2\nt l.0.v_proj.weight I8 8,8 2,4\n"
           "t l.0.v_proj.weight_scale F32 1 1\ng l.0.v_proj.bias F32 8\nt l.0.v_proj.bias F32 8\n"
           "g l.0.o_proj.weight F32 4,8 3\nt l.0.o_proj.weight I8 4,8 6\n"
           "t l.0.o_proj.weight_scale F32 4 1"),
      seed("llama llama.attention.head_count=2",
           "g model.layers.0.self_attn.q_proj.weight F32 8,32\n"
           "t blk.0.attn_q.weight 2 8,32\ng layers.0.mlp.experts.1.up_proj.weight F32 2,64\n"
           "t blk.0.ffn_up_exps.weight 40 2,2,64\nt blk.0.ffn_up_exps.scale 0 2"),
      seed("gpt-oss",
           "g layers.0.mlp.experts.gate_up_proj F32 2,32,4\n"
           "t blk.0.ffn_up_exps.weight 39 2,2,32\nt blk.0.ffn_gate_exps.weight 8 2,2,32"),
      seed("qwen35 qwen35.ssm.group_count=2 qwen35.ssm.time_step_rank=4 qwen35.ssm.state_size=1 "
           "qwen35.ssm.inner_size=8",
           "g layers.0.linear_attn.A_log F32 4\nt blk.0.ssm_a 0 4\n"
           "g layers.0.linear_attn.out_proj.weight F32 2,8\nt blk.0.ssm_out.weight 0 2,8\n"
           "g layers.0.linear_attn.in_proj_qkvz.weight F32 20,2\nt blk.0.attn_qkv.weight 0 12,2\n"
           "t blk.0.attn_gate.weight 0 8,2\ng norm.weight F32 2\nt output_norm.weight 0 2")};
}

}  // namespace

FuzzTarget checkpoint_fuzz_target() {
  return {"checkpoints", checkpoint_seeds(), compare_listed};
}

}  // namespace tensoreval::testing
