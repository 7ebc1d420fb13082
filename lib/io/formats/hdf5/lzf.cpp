#include "lib/io/formats/hdf5/lzf.h"

#include <cstring>

#include "lib/io/formats/hdf5/library.h"

namespace tensoreval::hdf5 {

/// A control byte below 32 starts a run of literals. In any other, three bits are the length of a
/// copy, and five the top of its distance.
std::vector<std::uint8_t> expand_lzf(std::span<const std::uint8_t> packed) {
  std::vector<std::uint8_t> out;
  while (!packed.empty()) {
    const std::size_t control = packed[0];
    const bool is_long = control >> 5U == 7;
    const std::size_t used = control < 32 ? control + 2 : (is_long ? 3 : 2);
    if (used > packed.size()) return {};
    if (control < 32) {
      out.insert(out.end(), packed.begin() + 1, packed.begin() + used);
    } else {
      const std::size_t length = (control >> 5U) + (is_long ? packed[1] : 0) + 2;
      const std::size_t distance = ((control & 31U) << 8U) + packed[used - 1] + 1;
      if (distance > out.size()) return {};
      for (std::size_t i = 0; i < length; ++i) out.push_back(out[out.size() - distance]);
    }
    packed = packed.subspan(used);
  }
  return out;
}

namespace {

std::size_t lzf_filter(unsigned /*flags*/, std::size_t /*count*/, const unsigned* /*parameters*/,
                       std::size_t size, std::size_t* room, void** buffer) {
  const std::vector<std::uint8_t> out = expand_lzf({static_cast<std::uint8_t*>(*buffer), size});
  void* const larger =
      out.empty() ? nullptr : TENSOREVAL_HDF5(H5resize_memory)(*buffer, out.size());
  if (larger == nullptr) return 0;
  *buffer = std::memcpy(larger, out.data(), out.size());
  return *room = out.size();
}

}  // namespace

void register_lzf() {
  constexpr H5Z_filter_t kLzf = 32000;
  const H5Z_class2_t filter = {H5Z_CLASS_T_VERS, kLzf, 0, 1, "lzf", nullptr, nullptr, lzf_filter};
  checked(TENSOREVAL_HDF5(H5Zregister)(&filter));
}

}  // namespace tensoreval::hdf5
