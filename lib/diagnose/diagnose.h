// Why two tensors differ, and where. docs/architecture.md explains the terms of this folder.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/diagnose/fix.h"
#include "lib/diagnose/neighbours.h"
#include "lib/engine/engine.h"
#include "lib/metrics/diff.h"
#include "lib/result/pictures.h"
#include "lib/tensor/layout.h"
#include "lib/tensor/slice.h"
#include "tensoreval/result.h"

namespace tensoreval {

struct TensorPair {
  Tensor golden;
  Tensor test;
};

/// The user's reading options for TEST. A fix replaces any option it sets, so it must include their
/// effect.
struct TestReading {
  bool is_raw = false;
  /// TEST before slicing: `stored` after --shape only, `unsliced` also after --layout and
  /// --permute.
  Tensor stored;
  Tensor unsliced;
  std::optional<Shape> permute;
  std::optional<Slice> slice;
  /// Those of `stored`, and of a flat file any that are too few for another element.
  std::int64_t bytes = 0;
};

/// What the command would make of a tensor with a fix.
struct FixVerdict {
  bool passes = false;
  /// Empty if it would refuse the fix.
  std::optional<double> rel_l2;
  /// False if only the start of a very large pair was judged.
  bool is_whole = true;
};

/// A pair that failed, or whose shapes disagree.
struct Suspect {
  /// The tensors as compared, cropped to the region if there is one. With per-image regions, this
  /// is the image with the most error and `other_regions` holds the rest.
  TensorPair pair;
  std::vector<TensorPair> other_regions;
  /// The index of the pair's first element within the whole GOLDEN, and within the whole TEST.
  Shape origin;
  Shape test_origin;
  /// GOLDEN's shape before cropping to a region, and its shape directly after --shape.
  Shape whole_shape;
  Shape golden_stored_shape;
  Layout layout = Layout::hw;
  TestReading reading;
  bool equal_nan = false;
  /// Of `pair`; null when the shapes disagree.
  const DiffTotals* totals = nullptr;
  /// Over all regions; 1 when the shapes disagree.
  double rel_l2 = 1;
  /// The regions that the command would compare with a fix applied; empty if it would reject the
  /// fix or the shapes would disagree. Used to confirm every fix.
  std::function<std::vector<TensorPair>(const Fix&)> regions_with;
  /// The index of `pair` among those regions.
  std::size_t region = 0;

  /// Whether the layout's axes are known to be those of images, and not guessed from the shape.
  bool are_images = false;
  /// The rel_l2 that a correct TEST would have, going by the types, a baseline or the trace so far;
  /// and the error that any element may have from quantisation, subnormals or printed digits.
  double noise = 0;
  double absolute_noise = 0;
  /// What made an element a mismatch.
  DiffParams tolerance;
  Neighbours neighbours;
  /// Judges the tensor with a fix. Null if the command cannot.
  std::function<FixVerdict(const Fix&)> judge_with;
  /// Whether a fix that reshapes GOLDEN has to reshape a baseline too.
  bool has_baseline = false;

  [[nodiscard]] std::optional<TensorPair> pair_with(const Fix& fix) const {
    std::vector<TensorPair> regions = regions_with(fix);
    return region < regions.size() ? std::optional(std::move(regions[region])) : std::nullopt;
  }
};

struct Diagnosis {
  std::vector<Finding> findings;  ///< The simplest explanation that fits comes first.
  std::vector<std::string> notes;
  /// Null when the shapes disagree, or `map_side` is 0.
  std::shared_ptr<Pictures> pictures;
};

/// Looks for an explanation, and else for places and symptoms. `map_side` bounds the error map's
/// extents.
Diagnosis diagnose(Engine& engine, const Suspect& suspect, int map_side);

/// The error map and histogram alone, of tensors of one shape.
Pictures survey_errors(Engine& engine, const TensorPair& pair, Layout layout, int map_side);

/// Of two [channels, height, width] images, at most `side` pixels a side. `peak` shows as white.
Preview preview_images(const TensorPair& images, double peak, int side);

}  // namespace tensoreval
