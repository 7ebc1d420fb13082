// What a decoded tensor remembers of how it was stored.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lib/tensor/tensor.h"
#include "tensoreval/finding.h"

namespace tensoreval {

/// A format, and the RMS error that plain rounding to it gives. The squares of the parts add up.
struct Quantisation {
  /// For results: "Q4_K", "gptq-int4".
  std::string name;
  double bits_per_weight = 0;
  /// `values` is made of rows of this length, and each row of blocks that have a step of their own.
  /// `block` is 0 where a step is shared between rows.
  std::int64_t row = 0;
  std::int64_t block = 0;
  /// If not empty, the columns in the order that makes the blocks contiguous.
  std::vector<std::int32_t> column_order;
  /// The error, as shares of a block's largest magnitude and of its RMS.
  double peak_share = 0;
  double rms_share = 0;
  /// Whether each value is the nearest that its scale allows, as for activations.
  bool is_plain_rounding = false;
  /// Whether an importance matrix chose the scales. For the sake of one column it may give the rest
  /// of each block an error of many steps.
  bool may_sacrifice = false;
  /// Whether GPTQ chose the codes. It makes up for the error of one column in the others, which
  /// beside a huge activation leaves a row mostly noise.
  bool may_move = false;
  /// An error that any value may have, since scales underflow. It may read them.
  std::function<double()> floor = [] { return 0.0; };
  /// The decoded f32 values.
  SourcePtr values;
  /// For each of them, the error that the stored step gives. It stands in for `peak_share` where
  /// GOLDEN cannot be cut into the same blocks. Null if the error has no such part.
  SourcePtr noise;
};

/// What a tensor would hold, had its writer made a common mistake, or its reader not.
struct Misreading {
  /// Its message says what the mistake is.
  Finding finding;
  Tensor tensor;
};

struct Derivation {
  /// For Result::assumed, and for the tensor's own notes.
  std::vector<std::string> assumed;
  std::vector<std::string> notes;
  /// Its name in its file, if a conversion or its values have paired it under another.
  std::string stored_name;
  std::function<std::vector<Misreading>()> misreadings = [] { return std::vector<Misreading>(); };
};

}  // namespace tensoreval
