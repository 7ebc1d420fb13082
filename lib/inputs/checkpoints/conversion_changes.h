// The changes that the rows of the conversion table name.
#pragma once

#include "lib/inputs/checkpoints/conversion_table.h"

namespace tensoreval::conversion {

// Of a GGUF tensor.
StoredTensor query_order(const StoredTensor& stored, const ConvertedModel& model);
StoredTensor key_order(const StoredTensor& stored, const ConvertedModel& model);
StoredTensor transposed(const StoredTensor& stored, const ConvertedModel& model);
StoredTensor same_shape(const StoredTensor& stored, const ConvertedModel& model);
/// Qwen3.5's value heads, which are the last rows; one row a head, or as many as a head is wide.
StoredTensor value_heads(const StoredTensor& stored, const ConvertedModel& model);

// Of either: the halves of the last axis but one.
StoredTensor first_half(const StoredTensor& stored, const ConvertedModel& model);
StoredTensor second_half(const StoredTensor& stored, const ConvertedModel& model);

// Of the source's.
StoredTensor even_columns(const StoredTensor& stored, const ConvertedModel& model);
StoredTensor odd_columns(const StoredTensor& stored, const ConvertedModel& model);
StoredTensor tokenizer_rows(const StoredTensor& stored, const ConvertedModel& model);
StoredTensor positions_after_padding(const StoredTensor& stored, const ConvertedModel& model);
StoredTensor negated_exponential(const StoredTensor& stored, const ConvertedModel& model);
/// Qwen3-Next keeps q, k, v and z together for each key head.
StoredTensor qkv_rows(const StoredTensor& stored, const ConvertedModel& model);
StoredTensor z_rows(const StoredTensor& stored, const ConvertedModel& model);
StoredTensor value_head_columns(const StoredTensor& stored, const ConvertedModel& model);

}  // namespace tensoreval::conversion
