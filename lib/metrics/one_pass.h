// A comparison together with its baseline and its logits, reading each tensor once.
#pragma once

#include <optional>

#include "lib/metrics/diff.h"
#include "lib/metrics/logits.h"

namespace tensoreval {

/// What else is measured against GOLDEN.
struct Companions {
  std::optional<Tensor> baseline;
  const LogitPass* logits = nullptr;
  int class_axis = 0;
};

struct PassTotals {
  DiffTotals diff;
  /// Set for each companion.
  std::optional<DiffTotals> baseline;
  std::optional<LogitTotals> logits;

  void merge(const PassTotals& other);
};

/// The pass that a baseline gets, beside the one that is judged.
DiffPass baseline_pass(const DiffPass& pass);

/// The tensors have one shape. A companion that would be read badly in the comparison's chunks gets
/// a pass of its own.
PassTotals compare_in_one_pass(Engine& engine, const Tensor& golden, const Tensor& test,
                               const DiffPass& pass, const Companions& companions);

}  // namespace tensoreval
