#include "lib/inputs/views.h"

#include <cmath>

#include "kernels/cuda/device.h"
#include "lib/base/fail.h"
#include "lib/base/limits.h"

namespace tensoreval {
namespace {

class GpuReader final : public Reader {
 public:
  explicit GpuReader(GpuAddress address) : address_(address) {}

  void read(std::int64_t offset, std::span<std::byte> out) const override {
    cuda::copy_back(address_.ordinal, address_.bytes + offset, out);
  }

 private:
  GpuAddress address_;
};

class GpuSource final : public Source {
 public:
  GpuSource(GpuAddress address, std::int64_t size) : address_(address), size_(size) {}

  [[nodiscard]] std::int64_t size() const override { return size_; }
  [[nodiscard]] std::optional<GpuAddress> on_gpu() const override { return address_; }

 private:
  [[nodiscard]] std::shared_ptr<const Reader> make_reader() const override {
    return std::make_shared<GpuReader>(address_);
  }

  GpuAddress address_;
  std::int64_t size_;
};

SourcePtr source_of(std::span<const std::byte> memory, std::optional<int> gpu) {
  if (!gpu) return borrowed_source(memory);
  const cuda::Whereabouts place = cuda::whereabouts(&memory.front(), *gpu);
  if (place != cuda::whereabouts(&memory.back(), *gpu)) {
    fail("only a part of it lies in the GPU's memory; check its shape and strides");
  }
  if (place == cuda::Whereabouts::other_gpu) fail("it lies on another GPU than cuda:{}", *gpu);
  if (place == cuda::Whereabouts::host) return borrowed_source(memory);
  return std::make_shared<GpuSource>(GpuAddress{*gpu, memory.data()}, std::ssize(memory));
}

void require_sense(const View& view) {
  if (!is_known(view.dtype)) fail("{} is not a dtype", static_cast<int>(view.dtype));
  if (element_count(view.shape) == 0) return;
  if (view.data == nullptr) fail("the data pointer is null");
  if (reinterpret_cast<std::uintptr_t>(view.data) % size_of(view.dtype) != 0) {
    fail("the data pointer is not aligned for {}", name_of(view.dtype));
  }
  if (!view.strides.empty() && view.strides.size() != view.shape.size()) {
    fail("strides {} do not fit shape {}", shape_text(view.strides), shape_text(view.shape));
  }
  if (!std::isfinite(view.zero_point) || !std::isfinite(view.scale) || view.scale == 0) {
    fail("the zero point and the scale must be finite, and the scale not 0");
  }
}

Tensor sensible_tensor(const View& view, std::optional<int> gpu) {
  if (element_count(view.shape) == 0)
    return dense_tensor(memory_source({}), view.dtype, view.shape);
  Tensor tensor = {.dtype = view.dtype,
                   .shape = view.shape,
                   .strides = view.strides.empty() ? dense_strides(view.shape) : view.strides,
                   .affine = {view.zero_point, view.scale}};
  Int128 below = 0;
  Int128 above = 0;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.shape[axis] == 1) tensor.strides[axis] = 0;
    const Int128 reach = Int128{tensor.shape[axis] - 1} * tensor.strides[axis];
    (reach < 0 ? below : above) += reach;
  }
  if (above - below >= limits::kElements) {
    fail("strides {} reach beyond any memory", shape_text(view.strides));
  }
  const int size = size_of(view.dtype);
  tensor.offset = static_cast<std::int64_t>(-below) * size;
  tensor.source = source_of(std::span(static_cast<const std::byte*>(view.data) - tensor.offset,
                                      static_cast<std::size_t>(above - below + 1) * size),
                            gpu);
  return tensor;
}

}  // namespace

Tensor tensor_of(const View& view, std::string_view name, std::optional<int> gpu) {
  try {
    require_sense(view);
    return sensible_tensor(view, gpu);
  } catch (const Error& error) {
    fail("{}: {}", name, error.what());
  }
}

}  // namespace tensoreval
