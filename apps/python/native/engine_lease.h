// An engine for one call. Starting one costs more than a small comparison, so the last is kept.
#pragma once

#include <memory>

#include "lib/engine/engine.h"
#include "tensoreval/evaluate.h"

namespace tensoreval::python {

struct KeptEngine;

class EngineLease {
 public:
  /// Heeds the options "threads" and "device", and else the GPU of the inputs. Throws Error.
  explicit EngineLease(const Request& request);
  ~EngineLease();
  EngineLease(const EngineLease&) = delete;
  EngineLease& operator=(const EngineLease&) = delete;

  Engine& engine();
  /// Stops the engine, which is then not kept.
  void cancel();

 private:
  std::unique_ptr<KeptEngine> kept_;
  bool is_cancelled_ = false;
};

}  // namespace tensoreval::python
