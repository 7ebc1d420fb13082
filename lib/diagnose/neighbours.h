// The other tensors of a set or a trace, which may explain the one that failed.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "lib/tensor/tensor.h"

namespace tensoreval {

/// A few values of each GOLDEN tensor, read once however many tensors fail. Safe from many threads.
class Glimpses {
 public:
  /// Calls `read` unless `key` is known. The reference stays valid.
  const std::vector<double>& of(const Shape& key,
                                const std::function<std::vector<double>()>& read) {
    {
      const std::lock_guard lock(mutex_);
      if (const auto known = values_.find(key); known != values_.end()) return known->second;
    }
    std::vector<double> values = read();
    const std::lock_guard lock(mutex_);
    return values_.try_emplace(key, std::move(values)).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<Shape, std::vector<double>> values_;
};

struct OtherTensor {
  std::string name;
  Tensor golden;
  /// Empty if TEST lacks it, or has it in another shape.
  std::optional<Tensor> test;
};

/// A lone tensor has none.
struct Neighbours {
  std::int64_t count = 0;
  /// The suspect's own index.
  std::int64_t own = 0;
  bool is_trace = false;
  /// In a trace: whether lower indices ran earlier.
  bool is_in_run_order = false;
  /// Empty if GOLDEN's tensor is absent or unreadable.
  std::function<std::optional<OtherTensor>(std::int64_t index)> open;
  Glimpses* glimpses = nullptr;
};

}  // namespace tensoreval
