#include "lib/evaluate/any_order/any_order.h"

#include <algorithm>
#include <numeric>

#include "lib/base/fail.h"
#include "lib/base/parse.h"
#include "lib/evaluate/any_order/assignment.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

/// Matching holds both tensors in memory.
constexpr std::int64_t kMostMatchedElements = std::int64_t{1} << 25;

/// TEST's slices in GOLDEN's order. Both are [lists, slices, ...], and each list has its own order.
Tensor in_golden_order(const Tensor& golden, const Tensor& test, std::int64_t lists,
                       std::int64_t slices) {
  const TensorReader golden_reader(golden);
  const TensorReader test_reader(test);
  const std::int64_t length = test.count() / lists;
  const std::int64_t width = length / slices;
  const std::int64_t slice_bytes = width * size_of(test.dtype);
  std::vector<std::byte> stored(slices * slice_bytes);
  std::vector<std::byte> matched(test.byte_count());
  auto out = matched.begin();
  for (std::int64_t list = 0; list < lists; ++list) {
    test_reader.read_flat(list * length, length, stored.data());
    for (const std::int64_t slice :
         assign_points(golden_reader.reals_flat(list * length, length),
                       test_reader.reals_flat(list * length, length), width)) {
      out = std::copy_n(stored.begin() + slice * slice_bytes, slice_bytes, out);
    }
  }
  Tensor result = dense_tensor(memory_source(std::move(matched)), test.dtype, test.shape);
  result.affine = test.affine;
  return result;
}

bool is_compared_whole(const OperandPair& pair) {
  const std::vector<Box>& regions = pair.golden->regions;
  return !pair.is_masked && regions.size() == 1 && regions[0].extent == pair.golden->tensor.shape;
}

}  // namespace

bool can_match_slices(const OperandPair& pair) {
  return is_compared_whole(pair) && pair.golden->tensor.count() <= kMostMatchedElements;
}

void match_slices(OperandPair& pair, std::optional<std::int64_t> given, bool is_in_set) {
  if (!given || !pair.comparable) return;
  const Tensor& golden = pair.golden->tensor;
  Tensor& test = pair.test->tensor;
  const int rank = golden.rank();
  if (*given < -rank || *given >= rank) {
    if (is_in_set) return;
    fail("{}: its shape is {}, so there is no --any-order {}", pair.golden->label,
         shape_text(golden.shape), *given);
  }
  if (golden.count() == 0) return;
  if (!is_compared_whole(pair)) fail("--any-order cannot go with --mask or --roi; use --slice");
  if (golden.count() > kMostMatchedElements) {
    fail(
        "{}: --any-order takes at most {} elements, and it has {}; compare it in parts with "
        "--slice",
        pair.golden->label, count_text(kMostMatchedElements), count_text(golden.count()));
  }
  const std::int64_t axis = *given < 0 ? *given + rank : *given;
  // The columns of a matrix of reals are slices, but each row of ids is a top-k list of its own.
  const bool has_batch = axis > 0 && (rank > 2 || is_integer(golden.dtype));
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  std::rotate(axes.begin() + (has_batch ? 1 : 0), axes.begin() + axis, axes.begin() + axis + 1);
  Shape back(rank);
  for (int place = 0; place < rank; ++place) back[axes[place]] = place;
  test = permuted(in_golden_order(permuted(golden, axes), permuted(test, axes),
                                  has_batch ? golden.shape[0] : 1, golden.shape[axis]),
                  back);
}

}  // namespace tensoreval
