#include "lib/inputs/checkpoints/derived.h"

#include <algorithm>
#include <utility>

#include "lib/io/formats/derived_source.h"
#include "lib/io/quantised/fields.h"
#include "lib/tensor/dense_source.h"
#include "lib/tensor/tensor_reader.h"

namespace tensoreval {
namespace {

class RowPicker final : public Reader {
 public:
  RowPicker(const Tensor& tensor, std::vector<std::int64_t> rows)
      : whole_(dense_source(tensor, tensor.dtype)->open()),
        row_bytes_(tensor.byte_count() / tensor.shape.front()),
        rows_(std::move(rows)) {}

  void read(std::int64_t offset, std::span<std::byte> out) const override {
    while (!out.empty()) {
      const std::int64_t within = offset % row_bytes_;
      const std::int64_t count = std::min(row_bytes_ - within, std::ssize(out));
      whole_->read(rows_[offset / row_bytes_] * row_bytes_ + within, out.first(count));
      out = out.subspan(count);
      offset += count;
    }
  }

 private:
  std::shared_ptr<const Reader> whole_;
  std::int64_t row_bytes_;
  std::vector<std::int64_t> rows_;
};

}  // namespace

StoredTensor viewed(StoredTensor stored, const TensorView& view) {
  if (!stored.unreadable.empty()) return stored;
  const Tensor before = std::exchange(stored.tensor, view(stored.tensor));
  if (stored.quantisation && stored.tensor.source != before.source) {
    Quantisation quantisation = *stored.quantisation;
    Tensor noise = before;
    noise.source = quantisation.noise;
    const bool has_noise = quantisation.noise && before.source == quantisation.values;
    quantisation.noise = has_noise ? view(noise).source : nullptr;
    quantisation.values = stored.tensor.source;
    if (before.strides.back() != 1) quantisation.block = 0;
    stored.quantisation = std::make_shared<const Quantisation>(std::move(quantisation));
  }
  if (!stored.derivation) return stored;
  return with_derivation(std::move(stored), [&view](Derivation& derivation) {
    derivation.misreadings = [view, others = derivation.misreadings] {
      std::vector<Misreading> all = others();
      for (Misreading& misreading : all) misreading.tensor = view(misreading.tensor);
      return all;
    };
  });
}

StoredTensor with_derivation(StoredTensor stored, const std::function<void(Derivation&)>& change) {
  Derivation derivation = stored.derivation ? *stored.derivation : Derivation();
  change(derivation);
  stored.derivation = std::make_shared<const Derivation>(std::move(derivation));
  return stored;
}

StoredTensor with_assumed(StoredTensor stored, const std::string& phrase) {
  return with_derivation(std::move(stored),
                         [&](Derivation& own) { own.assumed.push_back(phrase); });
}

StoredTensor with_note(StoredTensor stored, const std::string& note) {
  return with_derivation(std::move(stored), [&](Derivation& own) { own.notes.push_back(note); });
}

Tensor with_rows(const Tensor& tensor, std::vector<std::int64_t> rows) {
  Shape shape = tensor.shape;
  shape.front() = std::ssize(rows);
  const auto open = [tensor, rows = std::move(rows)] {
    return std::make_shared<RowPicker>(tensor, rows);
  };
  Tensor picked = dense_tensor(lazy_source(element_count(shape) * size_of(tensor.dtype), open),
                               tensor.dtype, shape);
  picked.affine = tensor.affine;
  return picked;
}

Tensor with_values(const Tensor& tensor, std::function<double(std::int64_t, double)> change) {
  const auto open = [tensor, change = std::move(change)]() -> FillFloats {
    return [reader = TensorReader(tensor), change](std::int64_t first, std::int64_t count,
                                                   float* out) {
      for (const double value : reader.reals_flat(first, count))
        *out++ = static_cast<float>(change(first++, value));
    };
  };
  return dense_tensor(float_source(tensor.count(), open), DType::f32, tensor.shape);
}

}  // namespace tensoreval
