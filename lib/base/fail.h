#pragma once

#include <fmt/core.h>

#include <utility>

#include "tensoreval/error.h"

namespace tensoreval {

/// Throws Error. Write "FILE: cause; remedy", lower case, without a full stop.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace tensoreval
