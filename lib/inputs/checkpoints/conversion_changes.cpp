#include "lib/inputs/checkpoints/conversion_changes.h"

#include <cmath>
#include <numeric>

#include "lib/base/fail.h"
#include "lib/inputs/checkpoints/derived.h"
#include "lib/tensor/slice.h"

namespace tensoreval::conversion {
namespace {

using Rows = std::vector<std::int64_t>;

std::int64_t rows_of(const StoredTensor& stored) {
  if (stored.tensor.rank() == 0 || stored.tensor.count() == 0) fail("it has no rows");
  return stored.tensor.shape.front();
}

StoredTensor picking(const StoredTensor& stored, const Rows& rows) {
  return viewed(stored, [rows](const Tensor& tensor) { return with_rows(tensor, rows); });
}

/// For each row of the source, the GGUF's. The converter interleaves the two halves of a head.
Rows rotary_order(std::int64_t rows, std::int64_t heads) {
  const std::int64_t half = rows / heads / 2;
  Rows order(rows);
  for (std::int64_t row = 0; row < rows; ++row)
    order[row] = row - row % (2 * half) + 2 * (row % half) + row / half % 2;
  return order;
}

StoredTensor with_rotary_order(const StoredTensor& stored, std::int64_t heads,
                               std::int64_t other_heads) {
  const std::int64_t rows = rows_of(stored);
  if (rows % (2 * heads) != 0) fail("its {} rows do not make {} heads", rows, heads);
  const Rows order = rotary_order(rows, heads);
  const auto misreadings = [=, tensor = stored.tensor] {
    const auto finding = [](std::string message) {
      return Finding{FindingKind::reordered, std::move(message), {{"cause", "head_order"}}};
    };
    Rows inverse(rows);
    for (std::int64_t row = 0; row < rows; ++row) inverse[order[row]] = row;
    std::vector<Misreading> all = {
        {finding("The rows are in the source's order: llama.cpp's reordering within each head was "
                 "not applied."),
         tensor},
        {finding("The rows of each head were reordered in the wrong direction."),
         with_rows(tensor, inverse)},
        {finding("The rows of each head were reordered twice."),
         with_rows(with_rows(tensor, order), order)}};
    if (other_heads != heads && rows % (2 * other_heads) == 0) {
      all.push_back({finding(fmt::format("The rows were reordered as {} heads, but the metadata "
                                         "says {}.",
                                         other_heads, heads)),
                     with_rows(tensor, rotary_order(rows, other_heads))});
    }
    return all;
  };
  return with_derivation(picking(stored, order), [&](Derivation& derivation) {
    derivation.assumed.emplace_back("Q and K reordered within each head");
    derivation.misreadings = misreadings;
  });
}

std::int64_t key_heads(const ConvertedModel& model) {
  const bool is_given =
      model.gguf.counts.contains(model.gguf.architecture + ".attention.head_count_kv");
  return model.count(is_given ? "attention.head_count_kv" : "attention.head_count");
}

StoredTensor slicing(const StoredTensor& stored, const std::string& text) {
  const Slice slice = parse_slice(text);
  return viewed(stored, [slice](const Tensor& tensor) { return sliced(tensor, slice); });
}

std::int64_t half_of_rows(const StoredTensor& stored) {
  const Shape& shape = stored.tensor.shape;
  if (shape.size() < 2) fail("it has no rows");
  return shape[shape.size() - 2] / 2;
}

/// The heads of linear attention.
struct LinearHeads {
  std::int64_t keys;
  std::int64_t values;
  std::int64_t key_width;
  std::int64_t value_width;

  explicit LinearHeads(const ConvertedModel& model)
      : keys(model.count("ssm.group_count")),
        values(model.count("ssm.time_step_rank")),
        key_width(model.count("ssm.state_size")),
        value_width(model.count("ssm.inner_size") / values) {
    if (values % keys != 0 || value_width == 0) fail("its metadata's heads do not divide evenly");
  }
  [[nodiscard]] std::int64_t repeats() const { return values / keys; }
};

/// Those of the parts [first, last) of q, k, v and z, each for all heads.
StoredTensor regrouped(const StoredTensor& stored, const LinearHeads& heads, int first, int last) {
  const std::int64_t value_rows = heads.repeats() * heads.value_width;
  const std::int64_t key = heads.key_width;
  const Shape starts = {0, key, 2 * key, 2 * key + value_rows, 2 * (key + value_rows)};
  if (rows_of(stored) % heads.keys != 0 || rows_of(stored) / heads.keys != starts.back())
    fail("its rows do not fit the metadata's heads");
  Rows rows;
  for (int part = first; part < last; ++part) {
    for (std::int64_t head = 0; head < heads.keys; ++head) {
      for (std::int64_t row = starts[part]; row < starts[part + 1]; ++row)
        rows.push_back(head * starts.back() + row);
    }
  }
  return picking(stored, rows);
}

}  // namespace

StoredTensor query_order(const StoredTensor& stored, const ConvertedModel& model) {
  return with_rotary_order(stored, model.count("attention.head_count"), key_heads(model));
}

StoredTensor key_order(const StoredTensor& stored, const ConvertedModel& model) {
  return with_rotary_order(stored, key_heads(model), model.count("attention.head_count"));
}

StoredTensor transposed(const StoredTensor& stored, const ConvertedModel& /*model*/) {
  const int rank = stored.tensor.rank();
  if (rank < 2) return stored;
  const auto transpose = [rank](const Tensor& tensor) { return with_axis_last(tensor, rank - 2); };
  return with_derivation(viewed(stored, transpose), [&](Derivation& derivation) {
    derivation.assumed.emplace_back("transposed weights");
    derivation.misreadings = [tensor = stored.tensor] {
      return std::vector<Misreading>{{{FindingKind::permuted,
                                       "The weight is as in the source: it was not transposed.",
                                       {{"cause", "not_transposed"}}},
                                      tensor}};
    };
  });
}

StoredTensor same_shape(const StoredTensor& stored, const ConvertedModel& model) {
  if (squeezed(stored.tensor.shape) != squeezed(model.other)) return stored;
  return viewed(stored, [shape = model.other](const Tensor& own) { return reshaped(own, shape); });
}

StoredTensor value_heads(const StoredTensor& stored, const ConvertedModel& model) {
  const LinearHeads heads(model);
  const std::int64_t count = rows_of(stored);
  const std::int64_t width = count == heads.values ? 1 : heads.value_width;
  const std::int64_t first = count - heads.values * width;
  if (first < 0) fail("its rows do not fit the metadata's heads");
  Rows rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  for (std::int64_t row = 0; first + row < count; ++row) {
    const std::int64_t head = row / width;
    const std::int64_t tiled = head % heads.repeats() * heads.keys + head / heads.repeats();
    rows[first + row] = first + tiled * width + row % width;
  }
  return with_assumed(same_shape(picking(stored, rows), model), "value heads in tiled order");
}

StoredTensor first_half(const StoredTensor& stored, const ConvertedModel& /*model*/) {
  return slicing(stored, fmt::format("...,:{},:", half_of_rows(stored)));
}

StoredTensor second_half(const StoredTensor& stored, const ConvertedModel& /*model*/) {
  return slicing(stored, fmt::format("...,{}:,:", half_of_rows(stored)));
}

StoredTensor even_columns(const StoredTensor& stored, const ConvertedModel& /*model*/) {
  return slicing(stored, "...,0::2");
}

StoredTensor odd_columns(const StoredTensor& stored, const ConvertedModel& /*model*/) {
  return slicing(stored, "...,1::2");
}

StoredTensor tokenizer_rows(const StoredTensor& stored, const ConvertedModel& model) {
  const auto tokens = model.gguf.counts.find("tokenizer.ggml.tokens.length");
  if (tokens == model.gguf.counts.end() || model.other.empty() ||
      model.other[0] != tokens->second || rows_of(stored) <= tokens->second) {
    return stored;
  }
  return with_assumed(slicing(stored, fmt::format(":{}", tokens->second)),
                      fmt::format("no embeddings past the tokenizer's {}", tokens->second));
}

StoredTensor positions_after_padding(const StoredTensor& stored, const ConvertedModel& model) {
  const auto padding = model.gguf.counts.find("tokenizer.ggml.padding_token_id");
  const std::int64_t unused = 1 + (padding == model.gguf.counts.end() ? 1 : padding->second);
  if (model.other.empty() || rows_of(stored) != model.other[0] + unused) return stored;
  return with_assumed(slicing(stored, fmt::format("{}:", unused)),
                      fmt::format("RoBERTa's first {} positions are unused", unused));
}

StoredTensor negated_exponential(const StoredTensor& stored, const ConvertedModel& /*model*/) {
  StoredTensor changed = with_assumed(stored, "-exp(A_log) for A_log");
  changed.tensor = with_values(stored.tensor, [](auto, double value) { return -std::exp(value); });
  if (stored.tensor.dtype == DType::f16) changed.tensor = converted(changed.tensor, DType::f16);
  return changed;
}

StoredTensor qkv_rows(const StoredTensor& stored, const ConvertedModel& model) {
  return regrouped(stored, LinearHeads(model), 0, 3);
}

StoredTensor z_rows(const StoredTensor& stored, const ConvertedModel& model) {
  return regrouped(stored, LinearHeads(model), 3, 4);
}

StoredTensor value_head_columns(const StoredTensor& stored, const ConvertedModel& model) {
  const LinearHeads heads(model);
  const Shape split = {rows_of(stored), heads.keys, heads.repeats(), heads.value_width};
  return viewed(stored, [split](const Tensor& tensor) {
    return reshaped(permuted(reshaped(tensor, split), {0, 2, 1, 3}), tensor.shape);
  });
}

}  // namespace tensoreval::conversion
