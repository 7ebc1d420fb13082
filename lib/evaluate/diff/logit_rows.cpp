#include "lib/evaluate/diff/logit_rows.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/inputs/positions.h"
#include "lib/metrics/labels.h"
#include "lib/metrics/rows.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

Shape moved_last(Shape values, int axis) {
  std::rotate(values.begin() + axis, values.begin() + axis + 1, values.end());
  return values;
}

/// The sum of a row; empty if it has a negative value.
std::optional<double> sum_as_probabilities(const TensorReader& reader, std::int64_t row) {
  const std::int64_t width = reader.tensor().shape.back();
  double sum = 0;
  // Logits give themselves away in the first, short piece.
  for (std::int64_t done = 0, piece = 64; done < width; done += piece, piece = 1 << 16) {
    for (const double value :
         reader.reals_flat(row * width + done, std::min(piece, width - done))) {
      if (value < 0) return std::nullopt;
      sum += value;
    }
  }
  return sum;
}

/// Goes by a few rows of GOLDEN, spread over it.
void require_stated_kind(const Tensor& rows, const std::string& label, bool are_probabilities) {
  const TensorReader reader(rows);
  const std::int64_t count = rows.count() / rows.shape.back();
  const std::int64_t samples = std::min<std::int64_t>(count, 8);
  bool has_distribution = false;
  for (std::int64_t i = 0; i < samples; ++i) {
    const std::optional<double> sum = sum_as_probabilities(reader, count * i / samples);
    if (sum && (*sum == 0 || std::isnan(*sum))) continue;
    // Quantised probabilities lose their small values, so their sum may fall well short.
    const bool is_distribution = sum && *sum < 1.05 && *sum > (are_probabilities ? 0.5 : 0.95);
    if (!is_distribution && are_probabilities) {
      fail(
          "{}: its rows are not probabilities, which add up to 1; drop --probabilities, or give "
          "--class-axis",
          label);
    }
    if (!is_distribution) return;
    has_distribution = true;
  }
  if (has_distribution && !are_probabilities) {
    fail("{}: its rows add up to 1, so they are probabilities and not logits; add --probabilities",
         label);
  }
}

/// For each row of the region, the token after it. The last row of a sequence has none, and nor has
/// the last before masked ones.
std::vector<std::int64_t> next_tokens(const Operand& tokens, const Shape& logits, const Box& region,
                                      const std::string& label) {
  const Shape rows = rows_shape(logits);
  if (rows.empty() || !positions_agree(tokens.tensor.shape, rows)) {
    fail("{}: its shape {} is not a token for each of the {} rows of {}", tokens.label,
         shape_text(tokens.tensor.shape), shape_text(rows), label);
  }
  const Box own = {rows_shape(region.origin), rows_shape(region.extent)};
  const std::int64_t length = own.extent.back();
  const std::int64_t sequence = tokens.tensor.rank() > 1 ? tokens.tensor.shape.back() : 1;
  const TensorReader reader(tokens.tensor);
  std::vector<std::int64_t> next(own.count(), kNoToken);
  for (std::int64_t row = 0; row < own.count(); row += length) {
    const std::int64_t first = ravel(own.index_of(row), rows);
    const std::vector<double> ids = reader.reals_flat(first, length);
    for (std::int64_t i = 1; i < length; ++i) {
      if (sequence > 1 && (first + i) % sequence == 0) continue;
      const std::optional<std::int64_t> id = class_of(ids[i], logits.back());
      if (!id) {
        fail("{}: {:g} at {} is none of the {} classes of {}; --mask leaves out padding",
             tokens.label, ids[i], shape_text(unravel(first + i, tokens.tensor.shape)),
             logits.back(), label);
      }
      next[row + i - 1] = *id;
    }
  }
  return next;
}

}  // namespace

LogitPlan plan_logit_rows(const OperandPair& pair, const std::optional<Operand>& tokens,
                          const DiffSettings& settings, Portion portion) {
  const Operand& golden = *pair.golden;
  if (golden.tensor.rank() == 0 || golden.tensor.count() == 0) {
    fail("{}: the shape {} has no rows of logits; drop --logits, or --skip the tensor",
         golden.label, shape_text(golden.tensor.shape));
  }
  const int axis = class_axis_of(settings.readings.class_axis, golden.label, golden.tensor.rank());
  const Shape shape = moved_last(golden.tensor.shape, axis);
  if (shape.back() == 1) {
    fail("{}: its rows are one class wide, so any two would agree; give --class-axis",
         golden.label);
  }
  LogitPlan plan = {axis};
  bool has_token = false;
  for (std::size_t i = 0; i < golden.regions.size(); ++i) {
    const Box region = {moved_last(golden.regions[i].origin, axis),
                        moved_last(golden.regions[i].extent, axis)};
    if (region.extent.back() < shape.back() && (pair.is_masked || tokens)) {
      fail("{}: {} cuts through its rows of logits, which must stay whole", golden.label,
           pair.is_masked ? "the mask" : "--roi");
    }
    const Tensor g = with_axis_last(cropped(golden.tensor, golden.regions[i]), axis);
    if (i == 0) require_stated_kind(g, golden.label, settings.probabilities);
    LogitPass pass = {settings.worst, region.origin, portion, golden.tensor.count() / shape.back(),
                      settings.probabilities};
    if (tokens) pass.tokens = next_tokens(*tokens, shape, region, golden.label);
    has_token = has_token || std::ranges::count(pass.tokens, kNoToken) < std::ssize(pass.tokens);
    plan.passes.push_back(std::move(pass));
  }
  if (tokens && !has_token) {
    fail("{}: no row of {} has a token after it; a sequence lies along the last axis of the rows",
         tokens->label, golden.label);
  }
  return plan;
}

}  // namespace tensoreval
