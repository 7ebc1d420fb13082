#include "lib/tensor/strided_copy.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace tensoreval {
namespace {

/// Copies elements as wide as `Word`.
template <class Word>
class WordCopier {
 public:
  static void copy(const std::byte* from, std::byte* to, std::vector<CopyAxis> axes) {
    if (axes.size() < 2) axes.resize(2);
    // Copy 2-D planes made of the source's and the target's innermost axes; loop over the others.
    std::iter_swap(axes.begin() + 1,
                   std::min_element(axes.begin() + 1, axes.end(), [](const auto& a, const auto& b) {
                     return std::abs(a.to_stride) < std::abs(b.to_stride);
                   }));
    for_each_offset(std::span(axes).subspan(2), [&](std::int64_t source, std::int64_t target) {
      copy_plane(from + source * kSize, to + target * kSize, axes[0], axes[1]);
    });
  }

 private:
  static constexpr std::int64_t kSize = sizeof(Word);
  static constexpr std::int64_t kLanes = 16 / kSize;
  // NOLINTNEXTLINE(modernize-use-using): g++ drops the attribute from a dependent alias.
  typedef Word Vector __attribute__((vector_size(16)));

  static void copy_line(const std::byte* from, std::byte* to, CopyAxis axis) {
    if (axis.from_stride == 1 && axis.to_stride == 1) {
      std::memcpy(to, from, axis.extent * kSize);
      return;
    }
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < axis.extent; ++i) {
      std::memcpy(to + i * axis.to_stride * kSize, from + i * axis.from_stride * kSize, kSize);
    }
  }

  static void copy_lines(const std::byte* from, std::byte* to, CopyAxis inner, CopyAxis outer) {
    // Avoid a very short inner loop, and block it so that the data stays in the L1 cache.
    if (inner.extent < std::min<std::int64_t>(outer.extent, 16)) std::swap(inner, outer);
    constexpr std::int64_t kPiece = 1024;
    for (std::int64_t first = 0; first < inner.extent; first += kPiece) {
      const CopyAxis piece = {std::min(kPiece, inner.extent - first), inner.from_stride,
                              inner.to_stride};
      for (std::int64_t i = 0; i < outer.extent; ++i) {
        copy_line(from + (first * inner.from_stride + i * outer.from_stride) * kSize,
                  to + (first * inner.to_stride + i * outer.to_stride) * kSize, piece);
      }
    }
  }

  template <std::size_t kHalf, std::size_t... kLane>
  static Vector interleave(Vector a, Vector b, std::index_sequence<kLane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (kHalf * kLanes / 2 + kLane / 2 + kLane % 2 * kLanes)...);
  }

  /// Transposes a kLanes x kLanes block by interleaving its upper and lower rows log2(kLanes)
  /// times.
  [[gnu::always_inline]] static void transpose_square(const std::byte* from, std::int64_t from_row,
                                                      std::byte* to, std::int64_t to_row) {
    constexpr auto kAll = std::make_index_sequence<kLanes>();
    Vector rows[kLanes];
    Vector mixed[kLanes];
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) std::memcpy(&rows[i], from + i * from_row * kSize, 16);
#pragma GCC unroll 4
    for (int round = 1; round < kLanes; round *= 2) {
#pragma GCC unroll 8
      for (int i = 0; i < kLanes / 2; ++i) {
        mixed[2 * i] = interleave<0>(rows[i], rows[i + kLanes / 2], kAll);
        mixed[2 * i + 1] = interleave<1>(rows[i], rows[i + kLanes / 2], kAll);
      }
#pragma GCC unroll 16
      for (int i = 0; i < kLanes; ++i) rows[i] = mixed[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) std::memcpy(to + i * to_row * kSize, &rows[i], 16);
  }

  /// `along` has stride 1 in the source and `across` in the target. Both extents are multiples of
  /// kLanes.
  static void transpose(const std::byte* from, std::byte* to, CopyAxis along, CopyAxis across) {
    // Tiles are one cache line wide, and are visited in the target's row order.
    constexpr std::int64_t kTile = 4 * kLanes;
    for (std::int64_t top = 0; top < along.extent; top += kTile) {
      for (std::int64_t left = 0; left < across.extent; left += kTile) {
        const std::int64_t right = std::min(left + kTile, across.extent);
        for (std::int64_t i = top; i < std::min(top + kTile, along.extent); i += kLanes) {
          for (std::int64_t j = left; j < right; j += kLanes) {
            transpose_square(from + (i + j * across.from_stride) * kSize, across.from_stride,
                             to + (i * along.to_stride + j) * kSize, along.to_stride);
          }
        }
      }
    }
  }

  static void copy_plane(const std::byte* from, std::byte* to, CopyAxis along, CopyAxis across) {
    if (along.from_stride != 1 || across.to_stride != 1 ||
        std::min(along.extent, across.extent) < kLanes) {
      return copy_lines(from, to, along, across);
    }
    const std::int64_t width = along.extent / kLanes * kLanes;
    const std::int64_t height = across.extent / kLanes * kLanes;
    transpose(from, to, {width, 1, along.to_stride}, {height, across.from_stride, 1});
    copy_lines(from + width * kSize, to + width * along.to_stride * kSize,
               {along.extent - width, 1, along.to_stride}, across);
    copy_lines(from + height * across.from_stride * kSize, to + height * kSize,
               {width, 1, along.to_stride}, {across.extent - height, across.from_stride, 1});
  }
};

template <class Word, class Swap>
void swap_words(std::byte* elements, std::int64_t count, Swap swap) {
  for (std::int64_t i = 0; i < count; ++i) {
    Word word = 0;
    std::memcpy(&word, elements + i * sizeof word, sizeof word);
    word = swap(word);
    std::memcpy(elements + i * sizeof word, &word, sizeof word);
  }
}

}  // namespace

void strided_copy(const std::byte* from, std::byte* to, int element_size,
                  std::vector<CopyAxis> axes) {
  switch (element_size) {
    case 1: return WordCopier<std::uint8_t>::copy(from, to, std::move(axes));
    case 2: return WordCopier<std::uint16_t>::copy(from, to, std::move(axes));
    case 4: return WordCopier<std::uint32_t>::copy(from, to, std::move(axes));
    default: return WordCopier<std::uint64_t>::copy(from, to, std::move(axes));
  }
}

void copy_into_block(const std::byte* from, const Shape& extent, std::byte* to, const Shape& whole,
                     int element_size) {
  const Shape from_strides = dense_strides(extent);
  const Shape to_strides = dense_strides(whole);
  std::vector<CopyAxis> axes;
  for (std::size_t axis = extent.size(); axis-- > 0;)
    axes.push_back({extent[axis], from_strides[axis], to_strides[axis]});
  strided_copy(from, to, element_size, std::move(axes));
}

void swap_bytes(std::byte* elements, std::int64_t count, int element_size) {
  if (element_size == 2) {
    swap_words<std::uint16_t>(elements, count, [](auto word) { return __builtin_bswap16(word); });
  } else if (element_size == 4) {
    swap_words<std::uint32_t>(elements, count, [](auto word) { return __builtin_bswap32(word); });
  } else if (element_size == 8) {
    swap_words<std::uint64_t>(elements, count, [](auto word) { return __builtin_bswap64(word); });
  }
}

}  // namespace tensoreval
