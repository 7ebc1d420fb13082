// The values of the small float types that quantised formats use for their codes.
#pragma once

#include <array>

namespace tensoreval {

inline constexpr std::array<float, 16> kE2m1 = {0,     0.5,  1,  1.5,  2,  3,  4,  6,
                                                -0.0F, -0.5, -1, -1.5, -2, -3, -4, -6};

}  // namespace tensoreval
