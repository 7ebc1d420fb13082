#include "lib/metrics/labels.h"

#include "kernels/cpu/decode.h"
#include "lib/base/fail.h"

namespace tensoreval {

std::string row_text(const Box& rows, std::int64_t local) {
  const Shape index = rows.index_of(local);
  return "row " + (index.size() == 1 ? std::to_string(index[0]) : shape_text(index));
}

std::vector<double> load_reals(Engine& engine, const TensorReader& reader, const Box& box) {
  std::vector<double> reals(box.count());
  const double* const decoded =
      cpu::as_doubles(engine.load(1, reader, box), std::ssize(reals), reals.data());
  if (decoded != reals.data()) std::copy_n(decoded, reals.size(), reals.begin());
  return reals;
}

LabelReader::LabelReader(Engine& engine, const Labels& labels, const RowPlan& plan)
    : engine_(engine), labels_(labels), plan_(plan), values_(labels.values.tensor) {
  if (labels.mask) mask_.emplace(labels.mask->tensor);
}

/// NaN for a row that is not one-hot.
std::vector<double> LabelReader::read_one_hot(const Box& rows) const {
  constexpr double kNoneYet = -1;
  std::vector<double> hot(rows.count(), kNoneYet);
  for (std::int64_t index = 0; index < plan_.segment_count(); ++index) {
    const Box box = plan_.segment(rows, index);
    const std::vector<double> values = load_reals(engine_, values_, box);
    const std::int64_t width = box.extent.back();
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      if (values[i] == 0) continue;
      double& label = hot[i / width];
      const bool is_the_one = values[i] == 1 && label == kNoneYet;
      label = is_the_one ? static_cast<double>(box.origin.back() + i % width) : NAN;
    }
  }
  std::replace(hot.begin(), hot.end(), kNoneYet, double{NAN});
  return hot;
}

template <class Use>
void LabelReader::for_each_label(const Box& rows, const Use& use) const {
  const std::vector<double> stored =
      labels_.is_one_hot ? read_one_hot(rows) : load_reals(engine_, values_, rows);
  const std::vector<double> mask =
      mask_ ? load_reals(engine_, *mask_, rows) : std::vector<double>();
  const double ignored = labels_.ignored ? static_cast<double>(*labels_.ignored) : NAN;
  for (std::int64_t row = 0; row < std::ssize(stored); ++row) {
    if (!mask.empty() && mask[row] != 1) {
      if (mask[row] == 0) continue;
      fail("{}: {} holds {}, but a mask holds only 0 and 1; check the file, or --mask-dtype",
           labels_.mask->name, row_text(rows, row), mask[row]);
    }
    if (stored[row] != ignored) use(row, stored[row]);
  }
}

std::vector<std::int64_t> LabelReader::read(const Box& rows) const {
  std::vector<std::int64_t> labels(rows.count(), kLeftOut);
  const auto offset = static_cast<double>(labels_.offset);
  const std::int64_t classes = labels_.classes;
  for_each_label(rows, [&](std::int64_t row, double stored) {
    const std::optional<std::int64_t> label = class_of(stored + offset, classes);
    if (!label) refuse(stored, row_text(rows, row));
    labels[row] = *label;
  });
  return labels;
}

void LabelReader::refuse(double stored, const std::string& row) const {
  const std::string& name = labels_.values.name;
  if (labels_.is_one_hot && std::isnan(stored)) {
    fail(
        "{}: {} is not one-hot (a single 1 among zeros); check that SCORES comes first, flatten a "
        "map of predicted classes with --shape -1, or leave the row out with --mask",
        name, row);
  }
  if (!std::isfinite(stored) || stored != std::floor(stored)) {
    fail(
        "{}: the label of {} is {}, not a whole number; check the file, and that SCORES comes "
        "first",
        name, row, stored);
  }
  const std::string shifted =
      labels_.offset == 0
          ? ""
          : fmt::format(" ({} with the offset)", stored + static_cast<double>(labels_.offset));
  const std::string range = labels_.classes == kUnknownClasses
                                ? "count from 0"
                                : fmt::format("are 0 to {}", labels_.classes - 1);
  throw LabelOutOfRange(fmt::format("{}: the label of {} is {}{}, but the classes {}", name, row,
                                    stored, shifted, range),
                        stored);
}

std::string LabelReader::remedy(const LabelOutOfRange& error) const {
  const LabelSpan span =
      engine_.reduce({0, plan_.count()}, LabelSpan(), [&](std::int64_t chunk, LabelSpan& part) {
        for_each_label(plan_.rows(chunk), [&](std::int64_t, double label) { part.add(label); });
      });
  // Offsets from `least` to `most` bring every label into range.
  const double least = 0 - span.lowest;
  const double most = static_cast<double>(labels_.classes - 1) - span.highest;
  const double nearest = std::min(std::max(least, 0.0), most);
  std::string flags = fmt::format("--ignore-label {} leaves such rows out", error.label);
  if (least == most || (least < most && std::abs(nearest) <= 1)) {
    flags = fmt::format("labels run from {} to {}, so try --label-offset {}", span.lowest,
                        span.highest, nearest) +
            (error.label < 0 ? ", or " + flags : "");
  } else if (labels_.dtype_is_assumed) {
    flags += fmt::format(", or give --labels-dtype if the file is not {}",
                         name_of(labels_.values.tensor.dtype));
  }
  return flags;
}

}  // namespace tensoreval
