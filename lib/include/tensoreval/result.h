// What a run found. Every report is written from this alone.
//
// Any string here may hold any bytes from a user's file: each report escapes what it writes.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tensoreval/export.h"
#include "tensoreval/finding.h"
#include "tensoreval/metric.h"
#include "tensoreval/number.h"

namespace tensoreval {

/// A bound on a metric, the bound included.
struct Gate {
  Metric metric = Metric::mismatches;
  bool is_minimum = false;
  Number bound;
};

struct Check {
  Gate gate;
  Number value;
  bool held = false;
};

struct Mismatch {
  Shape index;
  Number golden;
  Number test;
};

/// A row of logits, by its index without the last axis.
struct DivergentRow {
  Shape index;
  double kl = 0;
  std::int64_t golden_top = 0;
  std::int64_t test_top = 0;
};

/// What the reports draw of an item.
struct Pictures;

enum class Status : std::uint8_t { pass, fail, shape_mismatch, missing, extra };

constexpr std::string_view name_of(Status status) {
  switch (status) {
    case Status::pass: return "pass";
    case Status::fail: return "fail";
    case Status::shape_mismatch: return "shape_mismatch";
    case Status::missing: return "missing";
    default: return "extra";
  }
}

/// What decides whether a tensor of `diff` is close enough.
enum class Judge : std::uint8_t { tolerance, baseline, trace, step };

constexpr std::string_view name_of(Judge judge) {
  switch (judge) {
    case Judge::tolerance: return "tolerance";
    case Judge::baseline: return "baseline";
    case Judge::trace: return "trace";
    default: return "step";
  }
}

struct ImageStatistics {
  Metrics metrics;
  std::vector<Metrics> channels;
};

/// A tensor of `diff`, `stats`, `dump` or `fill`, or an image of `psnr`.
struct Item {
  std::string name;
  Status status = Status::pass;
  /// False for a pass, and for a missing or extra item that was allowed.
  bool fails_run = false;
  /// GOLDEN's, or TEST's where GOLDEN lacks the item.
  Shape shape;
  std::string dtype;
  /// Set where TEST differs from GOLDEN in these.
  std::optional<Shape> test_shape;
  std::string test_dtype;

  Metrics metrics;
  Judge judge = Judge::tolerance;
  std::vector<Check> checks;
  /// What bears on this item alone: why it was not compared, what was assumed, a similar name.
  std::vector<std::string> notes;
  std::vector<Finding> findings;  ///< The best explanation first.
  std::vector<Mismatch> worst;
  /// The lowest index of a mismatch.
  std::optional<Shape> first_mismatch;
  std::vector<DivergentRow> worst_rows;
  std::vector<ImageStatistics> images;
  std::shared_ptr<const Pictures> pictures;
  /// TEST's name in its file, where a conversion or its values have paired it under GOLDEN's.
  std::string test_name;
};

struct ClassResult {
  std::int64_t index = 0;
  std::string name;  ///< Empty without --names.
  Metrics metrics;   ///< rows, correct, accuracy, precision, f1
};

struct Confusion {
  std::int64_t label = 0;
  std::int64_t predicted = 0;
  std::string label_name;
  std::string predicted_name;
  std::int64_t rows = 0;
};

/// A row that is right in exactly one of the scores and the baseline.
struct FlippedRow {
  std::int64_t row = 0;
  std::int64_t label = 0;
  bool fixed = false;
};

/// The tensors of one kind, or of one layer, in a quantised checkpoint.
struct TensorGroup {
  std::string name;
  std::vector<std::string> formats;  ///< TEST's, the commonest first.
  Metrics metrics;                   ///< tensors, failed, elements, rel_l2, bits_per_weight
};

/// What the items of a result are.
enum class ItemKind : std::uint8_t {
  none,         ///< `accuracy` has classes, and no items.
  difference,   ///< A tensor and its counterpart.
  image,        ///< An image and its counterpart.
  description,  ///< A tensor by itself.
  written,      ///< A tensor that `dump` or `fill` wrote.
};

struct TENSOREVAL_API Result {
  std::string command;
  ItemKind item_kind = ItemKind::none;
  /// Whether there was anything to check: `stats` without a gate has no verdict.
  bool is_checked = false;
  /// Whether something was checked, and all of it held.
  bool pass = false;
  std::string device;
  /// Each input's role and label: {"GOLDEN", "a.npy"}.
  std::vector<std::pair<std::string, std::string>> operands;
  /// Whether items are members of a set, and not one lone tensor.
  bool is_set = false;
  /// Whether items carry names from the files. If not, a name is a file's stem or a line's number.
  bool has_names = false;
  /// Whether the items are the successive outputs of one run.
  bool is_trace = false;
  /// The k of `accuracy`.
  std::int64_t top_k = 0;

  Metrics metrics;
  std::vector<Check> checks;
  std::vector<Finding> findings;
  /// Phrases: the dtype, shape, layout, peak or tolerance that the user did not give.
  std::vector<std::string> assumed;
  /// Phrases: the files, entries and lines that were passed over.
  std::vector<std::string> skipped;
  /// The tensors that were not looked at, because the options chose others.
  std::int64_t left_out = 0;

  std::vector<Item> items;
  std::vector<ClassResult> classes;
  std::vector<Confusion> confusions;  ///< The commonest first.
  std::vector<FlippedRow> flipped;    ///< The first of each kind.
  /// Set where TEST is a quantised checkpoint, with the largest error first.
  std::vector<TensorGroup> by_kind;
  std::vector<TensorGroup> by_layer;

  [[nodiscard]] bool has_failed() const { return is_checked && !pass; }
  /// The item of this name. Throws Error if there is none.
  [[nodiscard]] const Item& item(std::string_view name) const;

  /// The report that --report writes to a file with this extension: "json", "csv", "xml", "md",
  /// "html" or "png". Throws Error for any other.
  [[nodiscard]] std::string report(std::string_view extension) const;
  /// Writes the report that the path's extension names, whole or not at all. Throws Error.
  void save(const std::string& path) const;
};

/// The report that the program prints, without colour.
TENSOREVAL_API std::ostream& operator<<(std::ostream& stream, const Result& result);

}  // namespace tensoreval
