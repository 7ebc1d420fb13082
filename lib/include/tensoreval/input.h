#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tensoreval/view.h"

/// A cudaStream_t is a pointer to this, so no CUDA header is needed here.
struct CUstream_st;

namespace tensoreval {

struct GpuStream {
  int ordinal = 0;
  /// Null for the default stream.
  CUstream_st* stream = nullptr;
};

struct NamedView {
  std::string name;
  View view;
};

/// Where tensors come from: what the program takes as an operand, or memory.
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
  /// Set it if views may lie on this GPU. They are measured there, after the stream's work.
  std::optional<GpuStream> gpu;
};

}  // namespace tensoreval
