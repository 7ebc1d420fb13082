#include "lib/inputs/checkpoints/by_values.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <unordered_set>

#include "lib/base/fail.h"
#include "lib/inputs/checkpoints/derived.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

/// Two bits leave a tensor nearer than this, and unrelated ones lie at 1 or more.
constexpr double kFarthestPair = 0.7;

/// A few boxes along the diagonal.
std::vector<float> glimpse_of(const Tensor& tensor) {
  constexpr std::int64_t kBoxes = 4;
  constexpr std::int64_t kElements = 256;
  const TensorReader reader(tensor);
  const auto axes = std::max<std::size_t>(squeezed(tensor.shape).size(), 1);
  const auto side = static_cast<std::int64_t>(std::ceil(std::pow(kElements, 1.0 / axes)));
  std::vector<float> values;
  for (std::int64_t i = 0; i < kBoxes; ++i) {
    Box box = Box::whole(tensor.shape);
    for (std::size_t axis = 0; axis < box.extent.size(); ++axis) {
      box.extent[axis] = std::min(side, tensor.shape[axis]);
      box.origin[axis] = (tensor.shape[axis] - box.extent[axis]) * i / (kBoxes - 1);
    }
    for (const double value : reader.reals(box))
      values.push_back(std::isfinite(value) ? static_cast<float>(value) : 0);
  }
  return values;
}

struct Candidate {
  std::size_t index;
  bool is_transposed;
  std::vector<float> values;
  double squares = 0;

  Candidate(std::size_t place, bool transposed, const Tensor& tensor)
      : index(place), is_transposed(transposed), values(glimpse_of(tensor)) {
    for (const double value : values) squares += value * value;
  }

  /// Relative to the larger of the two; infinite as soon as it is sure to be past the limit.
  [[nodiscard]] double distance_to(const Candidate& other) const {
    const double scale = std::max(squares, other.squares);
    double sum = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double difference = double{values[i]} - other.values[i];
      sum += difference * difference;
      if (sum > kFarthestPair * kFarthestPair * scale) return HUGE_VAL;
    }
    return sum == 0 ? 0 : std::sqrt(sum / scale);
  }
};

/// The candidates that have one shape.
struct ShapeClass {
  std::vector<Candidate> golden;
  std::vector<Candidate> test;
};

std::vector<std::size_t> unpaired(const Contents& contents, const std::vector<std::string>& own,
                                  const std::vector<std::string>& others) {
  const std::unordered_set<std::string_view> paired(others.begin(), others.end());
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < own.size(); ++i) {
    const StoredTensor& stored = contents.tensors[i];
    if (!paired.contains(own[i]) && stored.unreadable.empty() && stored.tensor.count() > 0)
      indices.push_back(i);
  }
  return indices;
}

Tensor transposed_matrix(const Tensor& matrix) {
  return permuted(matrix, {1, 0});
}

}  // namespace

void pair_by_values(const Contents& golden, const std::vector<std::string>& golden_names,
                    Contents& test, std::vector<std::string>& test_names) {
  std::map<Shape, ShapeClass> classes;
  for (const std::size_t i : unpaired(golden, golden_names, test_names)) {
    const Tensor& tensor = golden.tensors[i].tensor;
    classes[tensor.shape].golden.emplace_back(i, false, tensor);
  }
  for (const std::size_t i : unpaired(test, test_names, golden_names)) {
    const Tensor& tensor = test.tensors[i].tensor;
    if (classes.contains(tensor.shape)) classes[tensor.shape].test.emplace_back(i, false, tensor);
    if (tensor.rank() != 2) continue;
    const Tensor turned = transposed_matrix(tensor);
    if (classes.contains(turned.shape)) classes[turned.shape].test.emplace_back(i, true, turned);
  }

  // The distance, whether TEST's is transposed, and the two indices.
  std::vector<std::tuple<double, bool, std::size_t, std::size_t>> pairs;
  for (const auto& [shape, own] : classes) {
    constexpr std::size_t kMostPairs = std::size_t{1} << 22;
    if (own.golden.size() * own.test.size() > kMostPairs) {
      fail("--pair values would have to match {} tensors of the shape {}; pair some with --rename",
           own.golden.size(), shape_text(shape));
    }
    for (const Candidate& left : own.golden) {
      for (const Candidate& right : own.test) {
        const double distance = left.distance_to(right);
        // The only ones of their shape are better judged than listed.
        const bool is_alone = own.golden.size() == 1 && right.index == own.test.front().index &&
                              right.index == own.test.back().index;
        if (distance < HUGE_VAL || is_alone)
          pairs.emplace_back(distance, right.is_transposed, left.index, right.index);
      }
    }
  }
  std::sort(pairs.begin(), pairs.end());
  std::unordered_set<std::size_t> golden_taken;
  std::unordered_set<std::size_t> test_taken;
  for (const auto& [distance, is_transposed, left, right] : pairs) {
    if (golden_taken.contains(left) || !test_taken.insert(right).second) continue;
    golden_taken.insert(left);
    StoredTensor& stored = test.tensors[right];
    if (is_transposed) stored = viewed(stored, transposed_matrix);
    stored = with_derivation(stored, [&, turned = is_transposed](Derivation& derivation) {
      derivation.stored_name = stored.name;
      derivation.notes.push_back(fmt::format("paired by its values with '{}'{}", stored.name,
                                             turned ? ", transposed" : ""));
    });
    test_names[right] = golden_names[left];
  }
}

}  // namespace tensoreval
