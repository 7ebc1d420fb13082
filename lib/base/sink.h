#pragma once

#include <string>
#include <string_view>

namespace tensoreval {

/// Where output goes, piece by piece, so that no report is held whole in memory.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  /// Throws Error when the bytes cannot be written. Small pieces are cheap.
  virtual void write(std::string_view bytes) = 0;
};

class StringSink final : public Sink {
 public:
  void write(std::string_view bytes) override { text_ += bytes; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace tensoreval
