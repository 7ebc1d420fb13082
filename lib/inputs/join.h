// Joins the tensors of two or more inputs by name.
#pragma once

#include "lib/inputs/checkpoints/folds.h"
#include "lib/inputs/input.h"
#include "lib/inputs/pair.h"

namespace tensoreval {

/// Whether each line of text is a tensor of its own, when all inputs are text.
enum class LineTensors : std::uint8_t { never, unless_one_column, always };

/// The first input is GOLDEN, the second TEST, and any further one is read as TEST is. There is an
/// entry for each name that either of the first two has.
class Join {
 public:
  /// Reads no data. Throws Error, also when nothing is left to compare.
  Join(InputFiles& files, std::vector<OpenedInput> inputs, const SetOptions& selection,
       const Readings& readings, LineTensors lines = LineTensors::never);
  Join(const Join&) = delete;
  Join& operator=(const Join&) = delete;

  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(entries_.size()); }
  [[nodiscard]] bool is_set() const { return is_set_; }
  [[nodiscard]] bool has_names() const { return has_names_; }
  [[nodiscard]] const std::vector<std::string>& skipped() const { return skipped_; }
  /// How many tensors --only and --skip leave out, or a set has beside the one that is compared.
  [[nodiscard]] std::int64_t left_out() const { return left_out_; }

  [[nodiscard]] const std::string& name(std::int64_t index) const { return entries_[index].name; }
  /// Its place in the order of --order, or of the first input that keeps that of its run. Empty
  /// where there is no such order.
  [[nodiscard]] std::optional<std::int64_t> place_in_run(std::int64_t index) const;
  /// For a tensor that only one side has: a note on the nearest unpaired name of the other.
  [[nodiscard]] std::optional<std::string> suggestion(std::int64_t index) const;
  /// The entry's tensors as stored; none where GOLDEN or TEST lacks it, and nothing will be read.
  [[nodiscard]] std::vector<const Tensor*> stored(std::int64_t index) const;

  /// GOLDEN's tensor and that of input number `other`, with the options applied. Safe from many
  /// threads. The caller looks at the pair's problem, and decides when to ask dtype_doubt().
  [[nodiscard]] OperandPair open(std::int64_t index, const Readings& readings,
                                 std::size_t other = 1) const;

 private:
  struct Entry {
    std::string name;
    /// One for each input; null where it lacks the name.
    std::vector<StoredTensor*> members;
    /// Images in the entries before this one, where there is a region for each image of a set.
    std::int64_t images_before = 0;
    std::int64_t place_in_run = 0;
    /// In `missing_` or `extra_`.
    std::size_t place_among_unpaired = 0;
  };

  void fit_members(const std::vector<StoredTensor*>& members, const Readings& readings);
  void split_text(LineTensors lines, const Readings& readings);
  void join_lone(InputFiles& files, const SetOptions& selection);
  void join_by_name(InputFiles& files, const SetOptions& selection);
  void list_unpaired();
  void find_folds(const std::vector<std::string>& names,
                  const std::vector<std::vector<StoredTensor*>>& members);
  void find_run_order(const SetOptions& selection);
  void count_images(const Readings& readings);
  [[nodiscard]] OperandPair open_whole(const Entry& entry, const Readings& readings,
                                       std::size_t other) const;

  std::vector<OpenedInput> inputs_;
  CommonScope scope_;
  std::vector<Entry> entries_;
  std::optional<Folds> folds_;
  /// The names that only GOLDEN has, and only TEST, but for those of scales and the like.
  std::vector<std::string> missing_;
  std::vector<std::string> extra_;
  std::size_t unpaired_bytes_ = 0;
  std::vector<std::string> skipped_;
  std::int64_t left_out_ = 0;
  std::int64_t image_total_ = 0;
  bool is_set_ = true;
  bool has_names_ = false;
  bool has_run_order_ = true;
};

}  // namespace tensoreval
