// A picture that is built from boxes and text, and stacked with others.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/report/charts/maps.h"

namespace tensoreval {

class Canvas {
 public:
  static constexpr int kGlyphWidth = 7;
  static constexpr int kGlyphHeight = 13;
  static constexpr Rgb kInk = {31, 35, 40};

  Canvas() = default;
  /// White.
  Canvas(int width, int height);

  /// One line of printable text. Characters beyond ASCII show as `?`.
  static Canvas of_text(std::string_view text, Rgb colour = kInk, int zoom = 1);
  /// These skip empty parts.
  static Canvas column_of(const std::vector<Canvas>& parts, int gap);
  static Canvas row_of(const std::vector<Canvas>& parts, int gap);

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int height() const { return height_; }

  /// These clip at the edges.
  void fill(int x, int y, int width, int height, Rgb colour);
  void paste(int x, int y, const Canvas& part);

  [[nodiscard]] std::string png() const;

 private:
  static Canvas stack(const std::vector<Canvas>& parts, int gap, bool downward);

  int width_ = 0;
  int height_ = 0;
  std::vector<Rgb> pixels_;
};

}  // namespace tensoreval
