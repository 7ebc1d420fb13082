#include "lib/tools/write/tiled_copy.h"

#include <algorithm>

#include "lib/engine/plan.h"
#include "lib/io/files/spool.h"
#include "lib/tensor/scratch_buffer.h"
#include "lib/tensor/storage_order.h"
#include "lib/tensor/strided_copy.h"
#include "lib/tools/write/element_stream.h"

namespace tensoreval {
namespace {

class SpoolSink final : public Sink {
 public:
  void write(std::string_view bytes) override { spool.append(std::as_bytes(std::span(bytes))); }
  Spool spool;
};

/// Writes a box into a tile of extent `tile`, which is larger only at the tensor's far edges.
void read_tile(const TensorReader& view, const Box& box, const Shape& tile, std::byte* out) {
  if (box.extent == tile) return static_cast<void>(view.read(box, out));
  const int size = size_of(view.tensor().dtype);
  const ScratchBuffer part(box.count() * size);
  view.read(box, part.data());
  copy_into_block(part.data(), box.extent, out, tile, size);
}

}  // namespace

bool needs_tiled_copy(const Tensor& view) {
  constexpr std::int64_t kShortRunBytes = 1024;
  const int size = size_of(view.dtype);
  if (view.byte_count() <= 2 * kTransposedStreamBoxBytes) return false;
  const Shape box = runs_in_c_order(view.shape, kTransposedStreamBoxBytes / size).step();
  // Along the source's order, up to the first axis that a box cuts.
  std::int64_t run = size;
  const Shape order = axes_in_storage_order(view);
  for (auto axis = order.rbegin(); axis != order.rend() && run < kShortRunBytes; ++axis) {
    run *= box[*axis];
    // Reading the few other channels of an image as well costs less than a copy.
    if (box[*axis] < view.shape[*axis])
      return run < kShortRunBytes && view.shape[*axis] > 4 * box[*axis];
  }
  return false;
}

Tensor tiled_copy(const TensorReader& view, Engine& engine) {
  const Tensor& tensor = view.tensor();
  const Tensor in_order = dense_tensor(nullptr, tensor.dtype, tensor.shape);
  Shape tile = plan_chunks({&tensor, &in_order}, kTransposedStreamBoxBytes).step();
  Shape grid = tile;
  Shape padded = tile;
  Shape interleaved;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    grid[axis] = (tensor.shape[axis] + tile[axis] - 1) / tile[axis];
    // Tiles of one size, with little to spare at the edges.
    tile[axis] = (tensor.shape[axis] + grid[axis] - 1) / grid[axis];
    padded[axis] = grid[axis] * tile[axis];
    interleaved.insert(interleaved.end(), {axis, tensor.rank() + axis});
  }
  const ChunkPlan plan(tensor.shape, tile);
  const std::int64_t tile_bytes = element_count(tile) * size_of(tensor.dtype);
  const auto make = [&](const Box& tiles, std::byte* out) {
    for (std::int64_t i = 0; i < tiles.extent[0]; ++i) {
      read_tile(view, plan.box(tiles.origin[0] + i), tile, out + i * tile_bytes);
    }
    return std::int64_t{0};
  };
  SpoolSink copy;
  engine.progress().expected += plan.count() * tile_bytes;
  write_stream({{plan.count(), element_count(tile)}, tensor.dtype, make, true}, engine, copy);

  grid.insert(grid.end(), tile.begin(), tile.end());
  const Tensor tiles = dense_tensor(copy.spool.finish(), tensor.dtype, grid);
  Tensor result = cropped(reshaped(permuted(tiles, interleaved), padded), Box::whole(tensor.shape));
  result.affine = tensor.affine;
  return result;
}

}  // namespace tensoreval
