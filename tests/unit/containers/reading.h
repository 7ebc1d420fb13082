// Reading a file that exists only as bytes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/io/contents.h"
#include "tests/support/catch.h"
#include "tests/support/containers.h"
#include "tests/support/tensors.h"

namespace tensoreval::testing {

using Reals = std::vector<double>;
using Names = std::vector<std::string>;

/// The name's extension chooses the format.
Contents read_named(std::string_view name, std::string_view bytes);
/// The file's one tensor.
StoredTensor only_tensor(std::string_view name, std::string_view bytes);
Names names_in(const Contents& contents);

void check_tensor(const StoredTensor& stored, DType dtype, const Shape& shape, const Reals& values);

/// The CRC-32 of the values as f32, each NaN counting as 0.
std::uint32_t checksum_of(Reals values);

/// Empty if it opens.
std::string error_on_opening(const std::string& operand);

struct Refusal {
  std::string_view cause;
  std::string bytes;
};

/// Reading each file, values included, must throw an Error that has its name and the cause.
void check_refusals(std::string_view name, const std::vector<Refusal>& refusals);

/// The bytes with `replacement` written at `offset` from the first `landmark`.
std::string patched(std::string bytes, std::string_view landmark, std::int64_t offset,
                    std::string_view replacement);

}  // namespace tensoreval::testing
