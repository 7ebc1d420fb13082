// Pairs GOLDEN's tensors with TEST's, for `diff` and `psnr`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/jobs/operand.h"

namespace tensoreval {

/// How the two tensors of a pair are read. A rule may change these for one pair.
struct PairOptions {
  OperandOptions common;
  OperandOptions golden;
  OperandOptions test;
  std::vector<Region> regions;
};

/// The operand options in their three forms, and the regions.
void declare_pair_options(OptionTable& table, PairOptions& options);

struct Pair {
  /// Empty on the side that lacks the tensor. TEST is in GOLDEN's layout.
  std::optional<Operand> golden;
  std::optional<Operand> test;
  /// Whether both are there, readable, and alike in shape (with regions, in their shapes).
  bool comparable = false;
};

struct PairingOptions {
  std::string golden_path;
  std::string test_path;
  SetOptions selection;
  /// For `diff`: each line of two text files is a tensor, and a single column too if so marked.
  bool split_text_lines = false;
  bool split_text_column = false;
};

class Pairing {
 public:
  /// Reads headers only. Throws Error, also when nothing is left to compare.
  Pairing(const PairingOptions& options, const PairOptions& reading);

  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(entries_.size()); }
  [[nodiscard]] bool is_set() const { return is_set_; }
  [[nodiscard]] bool has_names() const { return has_names_; }
  [[nodiscard]] const std::vector<std::string>& skipped() const { return skipped_; }

  [[nodiscard]] const std::string& name(std::int64_t index) const;
  /// For a tensor that only one side has: a note on the nearest unpaired name of the other.
  [[nodiscard]] std::optional<std::string> suggestion(std::int64_t index) const;
  /// The stored size of both sides.
  [[nodiscard]] std::int64_t bytes(std::int64_t index) const;

  /// Applies the options to one pair, without reading data. Safe from many threads. The caller
  /// decides when to ask require_plausible_dtype().
  [[nodiscard]] Pair open(std::int64_t index, const PairOptions& reading) const;

 private:
  struct Entry {
    std::string name;
    const StoredTensor* golden = nullptr;
    const StoredTensor* test = nullptr;
    /// Images in the pairs before this one, where there is a region for each image of a set.
    std::int64_t images_before = 0;
  };

  void pair_by_name(const SetOptions& selection);
  void count_images(const PairOptions& reading);

  Contents golden_;
  Contents test_;
  std::vector<Entry> entries_;
  std::vector<std::int64_t> unpaired_;
  std::vector<std::string> skipped_;
  std::int64_t image_total_ = 0;
  bool is_set_ = false;
  bool has_names_ = false;
  bool all_described_ = false;
};

}  // namespace tensoreval
