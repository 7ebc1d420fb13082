#include "lib/metrics/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "kernels/cpu/decode.h"
#include "lib/engine/plan.h"
#include "lib/tensor/storage_order.h"

namespace tensoreval {
namespace {

/// A kernel's sums, which are of (x - pivot) / 2^exponent.
struct ShiftedSums {
  MomentState state;
  int exponent = 0;
  double pivot = 0;
};

/// The binary exponent to scale the values down by; 0 unless their squares could overflow or
/// underflow.
int safe_exponent(const MomentState& state) {
  constexpr int kSafeReach = 400;
  constexpr int kWidestFactor = 1000;
  const double largest = std::max(std::fabs(state.min), std::fabs(state.max));
  const int exponent = largest == 0 ? 0 : std::ilogb(largest);
  return std::abs(exponent) < kSafeReach ? 0 : std::clamp(exponent, -kWidestFactor, kWidestFactor);
}

/// Whether the mean is so large that cancellation would cost the variance four digits or more.
bool mean_swamps_spread(const MomentState& state, double finite, bool integers) {
  if (integers && state.sum_squares < 0x1p53) return false;  // The sums are exact.
  return state.sum * state.sum / finite > 0.9999 * state.sum_squares;
}

ShiftedSums well_conditioned_sums(Backend& backend, const Values& values, std::int64_t count) {
  ShiftedSums sums = {backend.moments(values, count, {})};
  MomentState& state = sums.state;
  const auto finite = static_cast<double>(count - state.nan - state.inf);
  const bool integers = values.is_plain_integer();
  if (finite == 0) return sums;
  if (!integers && state.min == state.max) {
    state.sum = state.sum_squares = 0;
    sums.pivot = state.min;
    return sums;
  }
  sums.exponent = safe_exponent(state);
  const double factor = std::ldexp(1.0, -sums.exponent);
  if (sums.exponent != 0) state = backend.moments(values, count, {factor, 0});
  if (mean_swamps_spread(state, finite, integers)) {
    const double mean = std::clamp(state.sum / finite / factor, state.min, state.max);
    sums.pivot = integers ? std::round(mean) : mean;
    state = backend.moments(values, count, {factor, sums.pivot * factor});
  }
  return sums;
}

/// Turns exact sums of `count` values x, and of their squares, into those of x + shift.
void shift_sums(ExactSum& sum, ExactSum& squares, std::int64_t count, double shift) {
  squares.add_multiple(sum, shift);
  sum.add_product(static_cast<double>(count), shift);
  squares.add_multiple(sum, shift);
}

}  // namespace

void Moments::add_chunk(Backend& backend, const Values& values, std::int64_t count) {
  const ShiftedSums shifted = well_conditioned_sums(backend, values, count);
  const MomentState& state = shifted.state;
  const std::int64_t finite = count - state.nan - state.inf;
  elements_ += count;
  nan_ += state.nan;
  inf_ += state.inf;
  zeros_ += state.zeros;
  constexpr std::int64_t kPiece = 1 << 20;
  for (std::int64_t first = 0; state.inf > 0 && first < count; first += kPiece) {
    const std::int64_t length = std::min(kPiece, count - first);
    find_signs_of_infinities(backend.on_host(0, values.from(first), length), length);
  }
  if (finite == 0) return;

  // Without a pivot the sums go straight to the totals.
  ExactSum own_sum;
  ExactSum own_squares;
  ExactSum& sum = shifted.pivot == 0 ? sum_ : own_sum;
  ExactSum& squares = shifted.pivot == 0 ? squares_ : own_squares;
  squares.add(state.sum_squares, 2 * shifted.exponent);
  if (values.is_plain_integer()) {
    widen(state.integer_min, state.integer_max);
    integer_sum_ += state.integer_sum;
    sum.add_integer(state.integer_sum - static_cast<Int128>(shifted.pivot) * count);
  } else {
    widen(state.min + 0.0, state.max + 0.0);  // Adding 0.0 turns -0 into 0 on every back end.
    sum.add(state.sum, shifted.exponent);
  }
  if (shifted.pivot == 0) return;
  shift_sums(sum, squares, finite, shifted.pivot);
  sum_.merge(sum);
  squares_.merge(squares);
}

void Moments::find_signs_of_infinities(const Values& values, std::int64_t count) {
  std::array<double, 1024> buffer{};
  for (std::int64_t first = 0; first < count; first += std::ssize(buffer)) {
    const std::int64_t length = std::min(std::ssize(buffer), count - first);
    const std::span reals(cpu::as_doubles(values.from(first), length, buffer.data()), length);
    has_positive_inf_ = has_positive_inf_ || std::ranges::find(reals, HUGE_VAL) != reals.end();
    has_negative_inf_ = has_negative_inf_ || std::ranges::find(reals, -HUGE_VAL) != reals.end();
  }
}

void Moments::widen(const Number& low, const Number& high) {
  if (!min_ || low < *min_) min_ = low;
  if (!max_ || high > *max_) max_ = high;
}

void Moments::merge(const Moments& other) {
  elements_ += other.elements_;
  nan_ += other.nan_;
  inf_ += other.inf_;
  has_positive_inf_ |= other.has_positive_inf_;
  has_negative_inf_ |= other.has_negative_inf_;
  zeros_ += other.zeros_;
  if (other.min_ && other.max_) widen(*other.min_, *other.max_);
  integer_sum_ += other.integer_sum_;
  sum_.merge(other.sum_);
  squares_.merge(other.squares_);
}

long double Moments::variance(std::int64_t finite) const {
  if (min_ == max_) return 0;
  ExactSum sum = sum_;
  ExactSum squares = squares_;
  // The shift is exact but the mean is rounded, so a second round removes the remaining offset.
  for (int round = 0; round < 2; ++round) {
    shift_sums(sum, squares, finite, -static_cast<double>(sum.value() / finite));
  }
  const long double offset = sum.value() / finite;
  return std::max(squares.value() / finite - offset * offset, 0.0L);
}

Metrics Moments::metrics() const {
  const std::int64_t finite = elements_ - nan_ - inf_;
  const bool has_values = finite > 0 && min_ && max_;
  const long double sum = sum_.value();
  const Number none = std::nan("");
  const auto real = [](long double value) { return Number(static_cast<double>(value)); };
  return {{Metric::elements, elements_},
          {Metric::nan, nan_},
          {Metric::inf, inf_},
          {Metric::zeros, zeros_},
          {Metric::sum, has_values && min_->is_integer() ? Number(integer_sum_) : real(sum)},
          {Metric::min, min_.value_or(none)},
          {Metric::max, max_.value_or(none)},
          {Metric::mean, has_values ? real(sum / finite) : none},
          {Metric::stddev, has_values ? real(std::sqrt(variance(finite))) : none}};
}

Metrics Moments::metrics_with(bool nans, bool infinities) const {
  using enum Metric;
  Metrics all = metrics();
  if (infinities && inf_ > 0) {
    if (has_negative_inf_) all.set(min, -HUGE_VAL);
    if (has_positive_inf_) all.set(max, HUGE_VAL);
    const double total = (has_positive_inf_ ? HUGE_VAL : 0) - (has_negative_inf_ ? HUGE_VAL : 0);
    all.set(sum, total);
    all.set(mean, total);
    all.set(stddev, std::nan(""));
  }
  if (nans && nan_ > 0) {
    for (const Metric metric : {sum, min, max, mean, stddev}) all.set(metric, std::nan(""));
  }
  return all;
}

std::vector<Metric> statistics_metrics() {
  std::vector<Metric> names;
  for (const Metrics::Entry& entry : Moments().metrics()) names.push_back(entry.metric);
  return names;
}

void ChannelMoments::merge(const ChannelMoments& other) {
  channels.resize(std::max(channels.size(), other.channels.size()));
  for (std::size_t i = 0; i < other.channels.size(); ++i) channels[i].merge(other.channels[i]);
}

Moments ChannelMoments::total() const {
  Moments sum;
  for (const Moments& channel : channels) sum.merge(channel);
  return sum;
}

Moments measure_moments(Engine& engine, const Tensor& tensor, const Portion& portion) {
  // Order does not matter, so read the values in memory order.
  const TensorReader reader(permuted(tensor, axes_in_storage_order(tensor)));
  const ChunkPlan plan = plan_chunks({&reader.tensor()}, engine.chunk_bytes_of({&reader.tensor()}));
  return engine.reduce(
      portion.of(plan.count()), Moments(), [&](std::int64_t chunk, Moments& state) {
        const Box box = plan.box(chunk);
        state.add_chunk(engine.backend(), engine.stage(0, reader, box), box.count());
      });
}

ChannelMoments measure_channels(Engine& engine, const Tensor& pixels, const Portion& portion) {
  const TensorReader reader(pixels);
  // Use larger chunks for many channels, or each kernel call would get only a few values.
  const std::int64_t roomy_bytes = std::min<std::int64_t>(pixels.shape[0] * 4096, 1 << 20);
  const ChunkPlan plan = plan_chunks({&pixels}, std::max(engine.chunk_bytes(), roomy_bytes));
  const ChannelMoments empty = {std::vector<Moments>(pixels.shape[0])};
  return engine.reduce(portion.of(plan.count()), empty, [&](auto chunk, ChannelMoments& state) {
    const Box box = plan.box(chunk);
    const Values planes = engine.stage(0, reader, box);
    const std::int64_t plane = box.extent[1] * box.extent[2];
    for (std::int64_t i = 0; i < box.extent[0]; ++i) {
      state.channels[box.origin[0] + i].add_chunk(engine.backend(), planes.from(i * plane), plane);
    }
  });
}

}  // namespace tensoreval
