#pragma once

#include <stdexcept>

namespace tensoreval {

/// Thrown when something could not be evaluated. The message is one sentence for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace tensoreval
