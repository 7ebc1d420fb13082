// How `dump` transforms a view: the output dtype, and padding.
#pragma once

#include "lib/tools/write/element_stream.h"

namespace tensoreval {

/// The tensor's own type, or with a scale or a zero point the float type that holds its values.
DType dtype_of_values(const Tensor& tensor);

struct Conversion {
  DType dtype = DType::f32;
  /// The padding on each side, for each axis; empty for none.
  Shape border;
  Number border_value;

  [[nodiscard]] Shape padded(Shape shape) const;
  /// `view` must outlive the stream.
  [[nodiscard]] ElementStream stream(const TensorReader& view) const;
};

}  // namespace tensoreval
