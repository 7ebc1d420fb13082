// Catch2, version 2 or 3.
#pragma once

#include <iostream>
#include <string_view>

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
using Catch::Approx;
#else
#include <catch2/catch.hpp>
#endif

namespace tensoreval::testing {

/// Has CTest report the test as skipped. The test returns after calling this.
inline void skip(std::string_view reason) {
  std::cout << "SKIPPED: " << reason << '\n';
}

}  // namespace tensoreval::testing
