#include "lib/inputs/scale_tensors.h"

#include "lib/base/fail.h"
#include "lib/inputs/input.h"
#include "lib/inputs/text_fit.h"
#include "lib/io/quantised/along_axis.h"
#include "lib/io/quantised/fields.h"

namespace tensoreval {
namespace {

void open_named(InputFiles& files, ScaleOperand* named) {
  if (named == nullptr || named->tensor) return;
  std::vector<std::string> skipped;
  StoredTensor stored = only_tensor(open_input(files, {}, named->operand, {}), skipped);
  fit_text_alone(stored, {}, skipped);
  const Operand operand = interpret(stored, {}, {});
  require_no(operand.problem);
  if (dtype_doubt(operand) || (named->is_zero_point && operand.dtype_is_assumed))
    fail("{}: raw bytes do not say their type; convert it with tensoreval dump", operand.label);
  named->tensor = operand.tensor;
}

}  // namespace

void open_scale_tensors(InputFiles& files, const Readings& readings) {
  const auto open_both = [&files](const ReadingOptions& options) {
    open_named(files, options.scale_tensor.get());
    open_named(files, options.zero_point_tensor.get());
  };
  open_both(readings.common);
  for (const auto& [role, options] : readings.by_role) open_both(options);
}

void apply_scale_tensors(Operand& operand, const StoredTensor& stored,
                         const ReadingOptions& options) {
  std::optional<Tensor> zero_points;
  if (options.zero_point_tensor) {
    zero_points = options.zero_point_tensor->tensor.value();
  } else if (options.zero_point) {
    zero_points = constant_tensor(static_cast<float>(*options.zero_point), {});
  }
  const Tensor scales =
      options.scale_tensor
          ? options.scale_tensor->tensor.value()
          : constant_tensor(static_cast<float>(options.scale.value_or(1)), zero_points->shape);
  StoredTensor codes = stored;
  codes.tensor = operand.tensor;
  try {
    Scheme scheme = scheme_along_axis(codes, scales, zero_points, options.scale_axis);
    scheme.scales_fit_values = false;
    const StoredTensor weight =
        decoded_tensor(scheme, codes.tensor.byte_count() + scales.byte_count());
    operand.stored = operand.tensor = weight.tensor;
    operand.quantisation = weight.quantisation;
    operand.derivation = weight.derivation;
  } catch (const Error& error) {
    operand.problem = fmt::format("{}: {}", operand.label, error.what());
  }
}

}  // namespace tensoreval
