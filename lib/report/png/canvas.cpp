#include "lib/report/png/canvas.h"

#include <algorithm>

#include "lib/report/png/encode.h"
#include "lib/report/png/font.h"
#include "lib/report/text.h"

namespace tensoreval {

Canvas::Canvas(int width, int height)
    : width_(width),
      height_(height),
      pixels_(static_cast<std::size_t>(width) * height, {255, 255, 255}) {}

Canvas Canvas::of_text(std::string_view text, Rgb colour, int zoom) {
  std::string ascii;
  while (!text.empty()) {
    const Character character = first_character(text);
    ascii += character.code >= ' ' && character.code <= '~' ? text.front() : '?';
    text.remove_prefix(character.size);
  }
  Canvas canvas(static_cast<int>(ascii.size()) * kGlyphWidth * zoom, kGlyphHeight * zoom);
  for (int x = 0; x < canvas.width_ / zoom; ++x) {
    const auto& rows = kGlyphRows.at(ascii[x / kGlyphWidth] - ' ');
    for (int y = 0; y < kGlyphHeight; ++y) {
      if ((rows[y] & (0x40 >> x % kGlyphWidth)) != 0)
        canvas.fill(x * zoom, y * zoom, zoom, zoom, colour);
    }
  }
  return canvas;
}

Canvas Canvas::column_of(const std::vector<Canvas>& parts, int gap) {
  return stack(parts, gap, true);
}

Canvas Canvas::row_of(const std::vector<Canvas>& parts, int gap) {
  return stack(parts, gap, false);
}

Canvas Canvas::stack(const std::vector<Canvas>& parts, int gap, bool downward) {
  const auto advance = [&](const Canvas& part) {
    return part.pixels_.empty() ? 0 : (downward ? part.height_ : part.width_) + gap;
  };
  int length = 0;
  int breadth = 0;
  for (const Canvas& part : parts) {
    length += advance(part);
    breadth = std::max(breadth, downward ? part.width_ : part.height_);
  }
  length = std::max(0, length - gap);
  Canvas whole(downward ? breadth : length, downward ? length : breadth);
  int offset = 0;
  for (const Canvas& part : parts) {
    whole.paste(downward ? 0 : offset, downward ? offset : 0, part);
    offset += advance(part);
  }
  return whole;
}

void Canvas::fill(int x, int y, int width, int height, Rgb colour) {
  for (int row = std::max(y, 0); row < std::min(y + height, height_); ++row) {
    for (int column = std::max(x, 0); column < std::min(x + width, width_); ++column) {
      pixels_[row * width_ + column] = colour;
    }
  }
}

void Canvas::paste(int x, int y, const Canvas& part) {
  for (int row = 0; row < part.height_; ++row) {
    for (int column = 0; column < part.width_; ++column) {
      fill(x + column, y + row, 1, 1, part.pixels_[row * part.width_ + column]);
    }
  }
}

std::string Canvas::png() const {
  return png_of_pixels(width_, height_, 3, pixels_.data());
}

}  // namespace tensoreval
