// h5py's compression="lzf", which libhdf5 itself lacks.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tensoreval::hdf5 {

/// Empty if the data is damaged.
std::vector<std::uint8_t> expand_lzf(std::span<const std::uint8_t> packed);

void register_lzf();

}  // namespace tensoreval::hdf5
