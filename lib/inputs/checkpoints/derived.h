// Tensors that are made from a stored one, to fit its counterpart.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lib/io/contents.h"

namespace tensoreval {

using TensorView = std::function<Tensor(const Tensor&)>;

/// The view of its values, with its misreadings and quantisation in step. The view may move whole
/// blocks, but not break them up unless it leaves the source alone.
StoredTensor viewed(StoredTensor stored, const TensorView& view);

/// With a copy of its derivation, which `change` has edited.
StoredTensor with_derivation(StoredTensor stored, const std::function<void(Derivation&)>& change);
StoredTensor with_assumed(StoredTensor stored, const std::string& phrase);
StoredTensor with_note(StoredTensor stored, const std::string& note);

/// These positions of the first axis, which all exist, as a dense tensor.
Tensor with_rows(const Tensor& tensor, std::vector<std::int64_t> rows);

/// change(flat index, value) for each element, as f32.
Tensor with_values(const Tensor& tensor, std::function<double(std::int64_t, double)> change);

}  // namespace tensoreval
