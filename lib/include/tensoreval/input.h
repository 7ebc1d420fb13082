#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tensoreval/view.h"

namespace tensoreval {

struct NamedView {
  std::string name;
  View view;
};

/// Where tensors come from: what the program takes as an operand, or host memory.
struct Input {
  // NOLINTBEGIN(google-explicit-constructor): a path or a view stands in for an Input.
  /// A file, FILE:NAME or a directory.
  Input(const std::string& path) : source(path), label(path) {}
  Input(const char* path) : Input(std::string(path)) {}
  Input(View tensor, std::string name = {}) : source(std::move(tensor)), label(std::move(name)) {}
  /// A set, in this order.
  Input(std::vector<NamedView> tensors, std::string name = {})
      : source(std::move(tensors)), label(std::move(name)) {}
  // NOLINTEND(google-explicit-constructor)

  std::variant<std::string, View, std::vector<NamedView>> source;
  /// What results and messages call it. Memory without a label is called by its role.
  std::string label;
  /// For a set in memory: it is a model's outputs in the order of execution, and so a trace.
  bool is_capture = false;
};

}  // namespace tensoreval
