#include "lib/tools/write/dump.h"

#include <algorithm>
#include <utility>

#include "lib/base/fail.h"
#include "lib/tools/write/conversion.h"
#include "lib/tools/write/tiled_copy.h"

namespace tensoreval {
namespace {

/// Decides which tensors are written, and in what shape.
class DumpPlanner {
 public:
  DumpPlanner(const DumpOptions& options, Engine& engine) : options_(options), engine_(engine) {}

  /// One tensor; or, where its images have regions of different sizes, one for each.
  void add(const Operand& operand, bool is_in_set) {
    if (operand.regions.size() > 1) return add_regions(operand);
    const Tensor view = region_views(operand).front();
    const bool is_image = view.rank() >= (is_in_set && operand.layout_is_guessed ? 3 : 2);
    const bool is_rearranged = options_.to_layout || options_.pad > 0;
    if (is_image || !is_rearranged) {
      const Layout layout = options_.to_layout.value_or(operand.layout);
      return add_views(operand.name, {arranged(operand, view, operand.layout, layout)}, layout);
    }
    if (!is_in_set) {
      fail("{}: --to-layout and --pad are for images, and its shape is {}; give --shape",
           operand.label, shape_text(view.shape));
    }
    add_views(operand.name, {view}, std::nullopt);
    tensors_.back().notes.emplace_back("not taken for an image, so it keeps its shape");
  }

  void add_each_image(const Operand& operand) {
    const std::int64_t count = image_count(operand);
    if (operand.tensor.rank() < 2 || count == 0) {
      fail("{}: its shape {} holds no image; give --shape", operand.label,
           shape_text(operand.tensor.shape));
    }
    for (std::int64_t index = 0; index < count; ++index) {
      const Tensor pixels = image_of(operand, index).pixels;
      const Layout layout = pixels.shape[0] == 1 ? Layout::hw : Layout::hwc;
      add_views(part_name(operand.name, index, count),
                {arranged(operand, pixels, Layout::chw, layout)}, layout);
    }
  }

  [[nodiscard]] const std::vector<PendingTensor>& tensors() const { return tensors_; }

 private:
  static Tensor arranged(const Operand& operand, const Tensor& view, Layout from, Layout to) {
    if (const std::optional<Tensor> result = with_layout(view, from, to)) return *result;
    fail("{}: {} has no place for all the axes of {} in {}; check --to-layout and --layout",
         operand.label, name_of(to), shape_text(view.shape), name_of(from));
  }

  void add_regions(const Operand& operand) {
    const Layout layout = options_.to_layout.value_or(operand.layout);
    std::vector<Tensor> images;
    for (std::int64_t index = 0; index < image_count(operand); ++index) {
      images.push_back(arranged(operand, image_of(operand, index).pixels, Layout::chw, layout));
    }
    const auto differs = [&](const Tensor& image) { return image.shape != images[0].shape; };
    if (std::none_of(images.begin(), images.end(), differs)) {
      return add_views(operand.name, std::move(images), layout);
    }
    for (std::int64_t index = 0; index < std::ssize(images); ++index) {
      add_views(part_name(operand.name, index, std::ssize(images)), {images[index]}, layout);
    }
  }

  [[nodiscard]] Conversion conversion_of(const Tensor& view, std::optional<Layout> layout) const {
    const DType dtype = dtype_of_values(view);
    Conversion conversion = {options_.to_dtype.value_or(dtype), {}, options_.pad_value};
    if (options_.pad > 0 && layout) {
      conversion.border.resize(view.shape.size());
      conversion.border[*axis_of(*layout, 'h', view.rank())] = options_.pad;
      conversion.border[*axis_of(*layout, 'w', view.rank())] = options_.pad;
    }
    return conversion;
  }

  /// Several views are single images of one shape, which become a batch.
  void add_views(std::string name, std::vector<Tensor> views, std::optional<Layout> layout) {
    const Conversion conversion = conversion_of(views.front(), layout);
    Shape shape = conversion.padded(views.front().shape);
    if (views.size() > 1) {
      if (!name_of(*layout).starts_with('n')) shape.insert(shape.begin(), 1);
      shape[0] = std::ssize(views);
    }
    auto write = [this, conversion, views = std::move(views)](Sink& sink) {
      std::int64_t clipped = 0;
      for (const Tensor& view : views) {
        reader_ = TensorReader(view);
        if (needs_tiled_copy(view)) reader_ = TensorReader(tiled_copy(*reader_, engine_));
        clipped += write_stream(conversion.stream(*reader_), engine_, sink);
      }
      return clipped;
    };
    tensors_.push_back({std::move(name), conversion.dtype, std::move(shape), std::move(write)});
  }

  const DumpOptions& options_;
  Engine& engine_;
  std::vector<PendingTensor> tensors_;
  /// Replaced only once the next is open, so a source that two views share is not inflated twice.
  std::optional<TensorReader> reader_;
};

}  // namespace

Result run_dump(const DumpOptions& options, Engine& engine, InputFiles& inputs,
                OutputBatch& files) {
  const TensorOutput output(options.out);
  constexpr std::int64_t kWidestPad = 1 << 20;
  if (options.pad > kWidestPad) fail("--pad: {} is past the limit of {}", options.pad, kWidestPad);
  if (output.holds_images() && options.to_layout) {
    fail("{}: an image file has a layout of its own; drop --to-layout", options.out);
  }
  // A copy would give damaged values a new checksum.
  const OperandSet set = options.input.open(inputs, options.path, {.checks_stored_members = true});
  set.require_readable();
  DumpPlanner planner(options, engine);
  for (const Operand& operand : set.members) {
    if (output.holds_images()) {
      planner.add_each_image(operand);
    } else {
      planner.add(operand, set.members.size() > 1);
    }
  }
  const bool layout_matters = output.holds_images() || options.to_layout || options.pad > 0;
  Result result = set.begin_result("dump", layout_matters);
  result.operands = {{"IN", options.path}};
  output.write(planner.tensors(), engine, files, result);
  inputs.require_unchanged();
  return result;
}

}  // namespace tensoreval
