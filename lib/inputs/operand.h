// A stored tensor with the user's options applied.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/inputs/reading_options.h"
#include "lib/io/contents.h"

namespace tensoreval {

struct Operand {
  /// That of its input, for messages that name an option.
  std::string role;
  /// The tensor's name, or its file's stem.
  std::string name;
  /// For messages: "model.npz:conv1" or "out.bin".
  std::string label;
  /// The whole of it, whatever the regions.
  Tensor tensor;
  /// Its earlier stages, for a diagnosis: right after --shape, and just before --slice.
  Tensor stored;
  Tensor unsliced;
  Described described = Described::fully;
  /// Given, or known from the format; else guessed from the shape.
  Layout layout = Layout::hw;
  bool layout_is_guessed = true;
  /// The parts of `tensor` that count: one box, or with a region for each image one box each.
  std::vector<Box> regions;
  HalfDigit half_digit;
  /// As in StoredTensor.
  std::shared_ptr<const std::vector<bool>> whole_columns;
  std::shared_ptr<const Signal> signal;
  std::shared_ptr<const Quantisation> quantisation;
  std::shared_ptr<const Derivation> derivation;
  /// What to call the type in results: "f32", or "Q4_K".
  std::string dtype_name;
  /// Phrases for Result::assumed. They do not name the file.
  std::vector<std::string> assumed;
  /// When not empty, why the values cannot be read. Only the names and the shape are then set.
  std::string unreadable;
  /// Why the options do not fit it. It is then read only as far as they did.
  Problem problem;
  /// Raw bytes that were taken as f32 for want of a --dtype.
  bool dtype_is_assumed = false;
};

/// One image of an operand, cut to its region.
struct Image {
  Tensor pixels;  ///< [channels, height, width]
  std::int64_t top = 0;
  std::int64_t left = 0;
};

std::int64_t image_count(const Operand& operand);
Image image_of(const Operand& operand, std::int64_t index);

/// The phrase for Result::assumed where a guessed layout mattered, else empty.
std::optional<std::string> guessed_layout_phrase(const Operand& operand);

/// A view for each of the operand's regions.
std::vector<Tensor> region_views(const Operand& operand);

/// Decides which of a command's tensors the common options are meant for. Where some are raw,
/// --dtype and --shape describe those, and leave the others alone.
class CommonScope {
 public:
  void add(const StoredTensor& stored);
  /// The options in force for one of the tensors added: its own, else the common ones.
  [[nodiscard]] ReadingOptions options_for(const StoredTensor& stored, const ReadingOptions& own,
                                           const ReadingOptions& common, bool is_in_set) const;

 private:
  bool has_raw_ = false;
  bool has_untyped_ = false;
};

/// What the file says, with no option applied.
Operand describe(const StoredTensor& stored);
/// Applies the options. A raw tensor without a dtype is f32, and without a shape flat.
Operand interpret(const StoredTensor& stored, const ReadingOptions& options,
                  const std::string& role);
/// The two halves of interpret(): the options up to --layout, and those after it.
///@{
Operand as_stored(const StoredTensor& stored, const ReadingOptions& options,
                  const std::string& role);
void arrange(Operand& operand, const ReadingOptions& options);
///@}

/// Asks for --dtype when f32 was assumed and the bytes do not look like it.
Problem dtype_doubt(const Operand& operand);
/// The same for bytes that would pass as f32, but look more like narrower values.
Problem narrower_dtype_doubt(const Operand& operand);

}  // namespace tensoreval
