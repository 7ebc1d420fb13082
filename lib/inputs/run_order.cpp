#include "lib/inputs/run_order.h"

#include <algorithm>
#include <set>

#include "lib/base/natural_order.h"

namespace tensoreval {
namespace {

/// Up to so many names, such as conv1, conv2 and fc1, may be both sorted and in order.
constexpr std::size_t kSortedByChance = 12;

/// safetensors' writer sorts by type first, and then by name.
bool is_sorted_by_type_and_name(const std::vector<StoredTensor>& tensors) {
  std::set<DType> finished;
  for (std::size_t i = 1; i < tensors.size(); ++i) {
    const DType before = tensors[i - 1].tensor.dtype;
    if (tensors[i].tensor.dtype != before) {
      finished.insert(before);
      if (finished.contains(tensors[i].tensor.dtype)) return false;
    } else if (tensors[i].name < tensors[i - 1].name) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool keeps_run_order(const Contents& contents) {
  const std::vector<StoredTensor>& tensors = contents.tensors;
  if (contents.is_capture) return true;
  if (contents.format == "directory") return false;
  if (contents.format != "safetensors" && tensors.size() <= kSortedByChance) return true;
  // The shards of a checkpoint are each sorted by themselves.
  if (*tensors.front().path != *tensors.back().path) return false;
  const auto is_before = [](const StoredTensor& left, const StoredTensor& right) {
    return natural_less(left.name, right.name);
  };
  return !is_sorted_by_type_and_name(tensors) &&
         !std::is_sorted(tensors.begin(), tensors.end(), is_before);
}

}  // namespace tensoreval
