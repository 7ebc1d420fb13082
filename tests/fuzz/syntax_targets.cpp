#include "lib/base/parse.h"
#include "lib/tensor/slice.h"
#include "tests/fuzz/targets.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {
namespace {

const Tensor& fuzzed_tensor() {
  static const Tensor tensor = make_tensor(DType::i16, {2, 3, 4}, counting_values(24));
  return tensor;
}

void use_view(const Tensor& view) {
  require_promise(view.is_in_bounds(), "a view stays inside its source");
  for (const double value : values_of(view)) {
    require_promise(value >= 0 && value < 24, "a view shows the tensor's values");
  }
}

void use_shape(std::string_view text) {
  const Shape shape = parse_shape(text);
  require_promise(parse_shape(shape_text(shape)) == shape, "a shape reads back from its text");
  use_view(reshaped(flipped(fuzzed_tensor(), 1), shape));
}

void use_slice(std::string_view text) {
  const Slice slice = parse_slice(text);
  const Tensor view = sliced(fuzzed_tensor(), slice);
  use_view(view);
  require_promise(
      values_of(sliced(fuzzed_tensor(), parse_slice(slice_text(slice)))) == values_of(view),
      "a slice reads back from its text");
}

}  // namespace

std::vector<FuzzTarget> syntax_fuzz_targets() {
  return {
      {"shape", {"2,3,4", "4x-1", "(24,)", "[1, 2, 12]"}, use_shape},
      {"slice", {"1:2,:,::-1", "0,...,None", "[-1, -3:9223372036854775807:2]"}, use_slice},
  };
}

}  // namespace tensoreval::testing
