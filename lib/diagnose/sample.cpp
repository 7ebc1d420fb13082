#include "lib/diagnose/sample.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "kernels/cpu/decode.h"
#include "lib/diagnose/pass.h"

namespace tensoreval::diagnosis {
namespace {

constexpr std::int64_t kSampleSize = 1024;
/// Loading this much costs about as much as the single reads of a search.
constexpr std::int64_t kHeldBytes = 4 << 20;

/// Random points, with two twists. Each four share their position on one axis, so that what varies
/// along an axis shows however long it is. And some lie on an edge, where alone a shift along an
/// axis differs from a shift in flat order.
Shape scattered_indices(const Shape& shape) {
  Shape axes;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  std::mt19937_64 random(element_count(shape));
  Shape flat;
  Shape index(shape.size());
  for (std::int64_t point = 0; point < kSampleSize; ++point) {
    const std::int64_t shared = axes[point / 4 % std::ssize(axes)];
    for (const std::int64_t axis : axes) {
      if (axis == shared && point % 4 != 0 && axes.size() > 1) continue;
      index[axis] = static_cast<std::int64_t>(UInt128{random()} * shape[axis] >> 64U);
    }
    const std::int64_t edge = axes[random() % axes.size()];
    if (point % 8 == 7 && edge != shared) index[edge] = point % 16 == 7 ? 0 : shape[edge] - 1;
    flat.push_back(ravel(index, shape));
  }
  std::sort(flat.begin(), flat.end());
  flat.erase(std::unique(flat.begin(), flat.end()), flat.end());
  return flat;
}

}  // namespace

Elements::Elements(Tensor tensor, double unit, bool seldom_read)
    : reader_(std::move(tensor)), unit_(unit) {
  const std::int64_t size = reader_.tensor().byte_count();
  if (seldom_read || size > kHeldBytes) return;
  // Unlike a vector's, these bytes are not zeroed first.
  bytes_.reset(::operator new(size), [](void* bytes) { ::operator delete(bytes); });
  held_ = reader_.read(Box::whole(reader_.tensor().shape), static_cast<std::byte*>(bytes_.get()));
}

double Elements::read_one(std::int64_t flat) const {
  alignas(double) std::array<std::byte, sizeof(double)> stored;
  return value_at(reader_.read_flat(flat, 1, stored.data()), 0);
}

std::vector<double> Elements::run(std::int64_t first, std::int64_t count) const {
  std::vector<double> values;
  if (held_.data == nullptr) {
    values = reader_.reals_flat(first, count);
  } else {
    values.resize(count);
    const double* const decoded = cpu::as_doubles(held_.from(first), count, values.data());
    if (decoded != values.data()) std::copy_n(decoded, count, values.begin());
  }
  for (double& value : values) value *= unit_;
  return values;
}

Points Points::at(Shape shape, Shape flat) {
  Shape indices(flat.size() * shape.size());
  for (std::size_t point = 0; point < flat.size(); ++point) {
    std::int64_t rest = flat[point];
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      indices[point * shape.size() + axis] = rest % shape[axis];
    }
  }
  return {std::move(shape), std::move(flat), std::move(indices)};
}

Sample draw_sample(const Tensor& golden) {
  Shape wanted(std::min(golden.count(), kSampleSize));
  std::iota(wanted.begin(), wanted.end(), 0);
  if (golden.count() > kSampleSize) wanted = scattered_indices(golden.shape);

  const Elements elements(golden, 1);
  Sample sample;
  Shape kept;
  double largest = 0;
  for (const std::int64_t flat : wanted) {
    const double value = elements.at(flat);
    if (!std::isfinite(value)) continue;
    kept.push_back(flat);
    sample.golden.push_back(value);
    largest = std::max(largest, std::abs(value));
  }
  sample.unit = unit_for(largest);
  for (double& value : sample.golden) value *= sample.unit;
  sample.points = Points::at(golden.shape, std::move(kept));
  return sample;
}

Pairs::Pairs(const Sample& from, const std::vector<double>& test_values) : sample(&from) {
  points.reserve(test_values.size());
  golden.reserve(test_values.size());
  test.reserve(test_values.size());
  for (int point = 0; point < from.points.size(); ++point) {
    if (!std::isfinite(test_values[point])) continue;
    points.push_back(point);
    golden.push_back(from.golden[point]);
    test.push_back(test_values[point]);
  }
  if (points.empty()) return;
  // Measured from the first value, the mean of equal values is exact and their scatter zero.
  for (const double value : golden) mean += value - golden[0];
  mean = golden[0] + mean / size();
  for (int i = 0; i < size(); ++i) {
    energy += golden[i] * golden[i];
    scatter += (golden[i] - mean) * (golden[i] - mean);
    error += (test[i] - golden[i]) * (test[i] - golden[i]);
  }
}

double Pairs::relative(double squares) const {
  return std::sqrt(squares / energy);
}

}  // namespace tensoreval::diagnosis
