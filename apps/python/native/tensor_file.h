// The tensors of one input, to be copied out: for `load`, and to make a strided array dense.
#pragma once

#include <string>

#include "lib/engine/engine.h"
#include "lib/inputs/sole_operand.h"
#include "tensoreval/evaluate.h"

namespace tensoreval::python {

class TensorFile {
 public:
  /// Opens the request's only input, with the options that read and choose tensors. Throws Error.
  explicit TensorFile(const Request& request);

  /// Adds the options that the constructor takes.
  static void declare(OptionTable& table, SoleOperand& options);

  /// JSON: "is_set", "assumed", "skipped", and the "name", "dtype" and "shape" of the "tensors".
  [[nodiscard]] std::string description() const;

  /// Writes one tensor's values in C order. `out` has room for them. Throws Error.
  void copy(std::size_t index, DType dtype, char* out, Engine& engine) const;

 private:
  InputFiles files_;
  OperandSet set_;
};

}  // namespace tensoreval::python
