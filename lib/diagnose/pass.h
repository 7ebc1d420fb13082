// Helpers for passes over a pair that sum in plain doubles, yet do not depend on the thread count.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "lib/diagnose/diagnose.h"
#include "lib/engine/plan.h"

namespace tensoreval::diagnosis {

/// Up to this many elements, an extra pass is cheap enough not to avoid.
inline constexpr std::int64_t kCheapElements = std::int64_t{1} << 22;
/// The longest axis for which sums are kept per position.
inline constexpr std::int64_t kMostPositions = std::int64_t{1} << 18;

inline std::int64_t divide_up(std::int64_t count, std::int64_t by) {
  return (count + by - 1) / by;
}

/// Scalar passes over a very large tensor read one part in so many. An odd step avoids aliasing
/// with axes whose extent is a power of two.
inline std::int64_t selection_step(const Tensor& tensor) {
  return tensor.count() / (4 * kCheapElements) | 1;
}

/// The power of two that brings a magnitude to [1, 2), so that squares stay in range.
inline double unit_for(double magnitude) {
  return magnitude > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(magnitude), -1000, 1023)) : 1;
}

/// Calls add(box, golden, test, state) for each chunk. The number of states depends only on the
/// chunk count and `state_bytes`, and they are merged in order, so the result is deterministic.
/// A `step` above 1 takes only every so many chunks.
template <class State, class Add>
State fold_chunks(Engine& engine, const TensorPair& pair, const State& empty,
                  std::int64_t state_bytes, const Add& add, std::int64_t step = 1) {
  constexpr std::int64_t kChunkBytes = 128 << 10;
  constexpr std::int64_t kAllStatesBytes = 24 << 20;
  const TensorReader golden(pair.golden);
  const TensorReader test(pair.test);
  const ChunkPlan plan = plan_chunks({&pair.golden, &pair.test}, kChunkBytes);
  const std::int64_t affordable = std::clamp<std::int64_t>(kAllStatesBytes / state_bytes, 2, 64);
  const std::int64_t parts = std::clamp<std::int64_t>(plan.count() / 8, 1, affordable);

  std::vector<State> states(static_cast<std::size_t>(parts), empty);
  engine.for_each(parts, [&](std::int64_t part) {
    const Range chunks = Portion{part, part + 1, parts}.of(plan.count());
    for (std::int64_t chunk = chunks.begin; chunk < chunks.end; ++chunk) {
      if (chunk % step != 0) continue;
      const Box box = plan.box(chunk);
      add(box, engine.load(0, golden, box), engine.load(1, test, box), states[part]);
    }
  });
  for (std::int64_t part = 1; part < parts; ++part) states.front().merge(states[part]);
  return std::move(states.front());
}

/// The product of the extents of the axes [first, last).
inline std::int64_t extent_of_axes(const Shape& shape, std::int64_t first, std::int64_t last) {
  std::int64_t product = 1;
  for (std::int64_t axis = first; axis < last; ++axis) product *= shape[axis];
  return product;
}

/// `count` elements of both sides from a flat index on, which may differ between the sides.
inline TensorPair flat_parts(const TensorPair& pair, std::int64_t golden_first,
                             std::int64_t test_first, std::int64_t count) {
  return {cropped(reshaped(pair.golden, {-1}), {{golden_first}, {count}}),
          cropped(reshaped(pair.test, {-1}), {{test_first}, {count}})};
}

/// Compares a pair when only the sums are needed. An infinite atol keeps the kernel on its fast
/// path.
inline DiffTotals sums_of(Engine& engine, const TensorPair& pair, bool equal_nan = false) {
  // Summed by rows, as a run is, so that a fix gives the very figure that its finding promised.
  RowPass rows({}, pair.golden.shape, 0);
  rows.columns = 0;
  return compare_tensors(engine, pair.golden, pair.test,
                         {.params = {.atol = HUGE_VAL, .equal_nan = equal_nan}, .rows = rows});
}

}  // namespace tensoreval::diagnosis
