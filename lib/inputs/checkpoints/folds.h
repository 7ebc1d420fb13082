// AWQ and SmoothQuant multiply each input column of a layer by a factor, and divide the norm or the
// rows that make that input by the same. The factors are not saved, so they are fitted here.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "lib/io/contents.h"

namespace tensoreval {

class Folds {
 public:
  struct Pair {
    const StoredTensor* golden;
    const StoredTensor* test;
  };

  /// Reads no data. The tensors must outlive it.
  explicit Folds(std::map<std::string, Pair> pairs);
  ~Folds();
  Folds(const Folds&) = delete;
  Folds& operator=(const Folds&) = delete;

  /// GOLDEN's tensor with the factors that TEST has folded into it; empty if there are none. Safe
  /// from many threads.
  [[nodiscard]] std::optional<StoredTensor> folded(const std::string& name) const;

 private:
  struct Group;

  void add_consumer(const std::string& name, const std::string& producer);
  [[nodiscard]] const Pair* find(const std::string& name) const;
  /// Empty where nothing is folded.
  const std::vector<double>& factors(Group& group) const;
  [[nodiscard]] std::vector<double> fit(Group& group) const;

  std::map<std::string, Pair> pairs_;
  /// By the name of the module that makes the input, and of each that takes it.
  std::map<std::string, std::unique_ptr<Group>> by_producer_;
  std::map<std::string, Group*> by_consumer_;
};

}  // namespace tensoreval
