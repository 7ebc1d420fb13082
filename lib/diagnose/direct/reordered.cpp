// `reordered`: blocks along an axis are exchanged or repeated, once or in every group of them.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "lib/base/parse.h"
#include "lib/diagnose/direct/causes.h"
#include "lib/diagnose/pass.h"
#include "lib/diagnose/wording.h"

namespace tensoreval::diagnosis {
namespace {

/// The most blocks in a group that repeats along the axis, and in an order that repeats a block.
constexpr std::int64_t kMostInGroup = 16;
constexpr std::int64_t kMostWithRepeats = 128;

/// An axis, cut into groups of `blocks` blocks of `block` positions each.
struct Blocking {
  int axis = 0;
  std::int64_t block = 1;
  std::int64_t blocks = 2;
  /// The elements of one block that follow each other in flat order.
  std::int64_t run = 1;

  [[nodiscard]] std::int64_t period() const { return blocks * run; }
};

/// The fewest blocks first, so that the simplest description is found.
std::vector<Blocking> blockings_of(const Shape& shape, std::int64_t most_blocks) {
  constexpr std::int64_t kLongestGroup = 512;
  constexpr std::int64_t kFewestInBlock = 4;
  std::vector<Blocking> all;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const std::int64_t extent = shape[axis];
    const std::int64_t inner = extent_of_axes(shape, axis + 1, std::ssize(shape));
    for (std::int64_t blocks = 2; blocks <= std::min(extent, most_blocks); ++blocks) {
      if (extent % blocks != 0 || element_count(shape) / blocks < kFewestInBlock) continue;
      all.push_back({axis, extent / blocks, blocks, extent / blocks * inner});
      for (std::int64_t block = 1;
           blocks <= kMostInGroup && block * blocks <= std::min(extent / 2, kLongestGroup);
           ++block) {
        if (extent % (block * blocks) == 0) all.push_back({axis, block, blocks, block * inner});
      }
    }
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const Blocking& a, const Blocking& b) { return a.blocks < b.blocks; });
  return all;
}

/// Matches TEST's blocks with GOLDEN's by their elements at a few offsets.
class BlockMatcher {
 public:
  BlockMatcher(const Trial& trial, const Elements& golden, const Elements& test,
               const Blocking& blocking, std::int64_t looks)
      : trial_(trial), golden_(golden), test_(test), blocking_(blocking) {
    const std::int64_t in_block = golden.tensor().count() / blocking.blocks;
    const std::int64_t own =
        trial.anchor / blocking.period() * blocking.run + trial.anchor % blocking.run;
    std::mt19937_64 random(in_block);
    for (std::int64_t look = 0; look < std::min(looks, in_block); ++look) {
      const auto step = in_block > looks && look > 0 ? random() % in_block : look;
      const std::int64_t place = (own + static_cast<std::int64_t>(step)) % in_block;
      offsets_.push_back(place / blocking.run * blocking.period() + place % blocking.run);
    }
  }

  [[nodiscard]] std::vector<double> values(const Elements& side, std::int64_t block) const {
    std::vector<double> values;
    values.reserve(offsets_.size());
    for (const std::int64_t offset : offsets_) {
      values.push_back(side.at(offset + block * blocking_.run));
    }
    return values;
  }

  /// The block of GOLDEN that TEST's `block` holds. It is its own, unless another leaves under a
  /// sixteenth of the squared error. Among equals, one that is not `taken` is preferred.
  [[nodiscard]] std::int64_t source_of(std::int64_t block, const std::vector<bool>& taken) const {
    const std::vector<double> test = values(test_, block);
    const double own = squares(test, block, HUGE_VAL);
    const double noise = 2 * trial_.suspect.noise;
    if (own <= noise * noise * misfit_of(test, test, test).expected) return block;
    std::int64_t best = block;
    double least = own / 16;
    for (std::int64_t other = 0; other < blocking_.blocks; ++other) {
      const double left = squares(test, other, least);
      if (left < least || (left == least && best != block && taken[best] && !taken[other])) {
        best = other;
        least = left;
      }
    }
    return best;
  }

 private:
  /// Stops once the sum passes `most`.
  [[nodiscard]] double squares(const std::vector<double>& test, std::int64_t source,
                               double most) const {
    double sum = 0;
    for (std::size_t i = 0; i < test.size() && sum <= most; ++i) {
      const double error = test[i] - golden_.at(offsets_[i] + source * blocking_.run);
      if (std::isfinite(error)) sum += error * error;
    }
    return sum;
  }

  const Trial& trial_;
  const Elements& golden_;
  const Elements& test_;
  Blocking blocking_;
  Shape offsets_;
};

std::size_t distinct_in(const Shape& order) {
  return std::set(order.begin(), order.end()).size();
}

bool is_one_to_one(const Shape& order) {
  return distinct_in(order) == order.size();
}

/// The block of GOLDEN that each block of TEST holds, if a few elements of each bear that out.
std::optional<Shape> order_under(const Trial& trial, const Elements& golden, const Elements& test,
                                 const Blocking& blocking) {
  std::vector<bool> taken(blocking.blocks);
  const std::int64_t wrong = trial.anchor / blocking.run % blocking.blocks;
  if (BlockMatcher(trial, golden, test, blocking, 12).source_of(wrong, taken) == wrong) {
    return std::nullopt;
  }
  const BlockMatcher matcher(trial, golden, test, blocking, 48);
  Shape order;
  Misfit all;
  ValuePairs moved;
  std::int64_t moves = 0;
  for (std::int64_t block = 0; block < blocking.blocks; ++block) {
    order.push_back(matcher.source_of(block, taken));
    taken[order.back()] = true;
    const std::vector<double> actual = matcher.values(test, block);
    const std::vector<double> expected = matcher.values(golden, order.back());
    all.merge(misfit_of(actual, matcher.values(golden, block), expected));
    if (block >= kMostInGroup && all.left() > 4 * trial.most_left) return std::nullopt;
    if (order.back() == block) continue;
    ++moves;
    moved.golden.insert(moved.golden.end(), expected.begin(), expected.end());
    moved.test.insert(moved.test.end(), actual.begin(), actual.end());
  }
  // A few stray copies are better told as a region.
  const bool is_plausible =
      is_one_to_one(order) || (blocking.blocks <= kMostWithRepeats && 4 * moves >= blocking.blocks);
  const double log_choices = 2 * static_cast<double>(moves) * std::log(blocking.blocks);
  if (!is_plausible || !trial.accepts(all) ||
      !agree_beyond_chance(moved.golden, moved.test, log_choices)) {
    return std::nullopt;
  }
  return order;
}

Misfit measure_order(const Trial& trial, const Blocking& blocking, const Shape& order) {
  /// Longer runs are read one by one, and shorter ones are moved within a piece of whole groups.
  constexpr std::int64_t kLongRun = 256;
  const TensorReader golden(trial.suspect.pair.golden);
  const bool reads_runs = blocking.run >= kLongRun;
  const auto predict = [&](std::int64_t first, std::vector<double>& expected) {
    const std::vector<double> piece = expected;
    for (std::int64_t done = 0; done < std::ssize(piece);) {
      const std::int64_t block = (first + done) / blocking.run % blocking.blocks;
      const std::int64_t from = done + (order[block] - block) * blocking.run;
      const std::int64_t count =
          std::min(blocking.run - (first + done) % blocking.run, std::ssize(piece) - done);
      if (reads_runs) {
        std::copy_n(golden.reals_flat(first + from, count).begin(), count, expected.begin() + done);
      } else {
        std::copy_n(piece.begin() + from, count, expected.begin() + done);
      }
      done += count;
    }
  };
  return misfit_in_full(trial, trial.suspect.pair.test, trial.suspect.pair.golden,
                        reads_runs ? 1 : blocking.period(), predict);
}

std::string order_sentence(const Blocking& blocking, const Shape& order, std::int64_t extent) {
  const std::int64_t group = blocking.block * blocking.blocks;
  const std::string parts =
      blocking.block == 1 ? "positions" : fmt::format("blocks of {}", blocking.block);
  const std::string where =
      fmt::format("Along axis {}{}", blocking.axis,
                  group < extent ? fmt::format(", in every {} positions", group) : "");
  if (order == Shape{1, 0}) {
    return fmt::format("{}, TEST has the two {} exchanged.", where,
                       group == extent ? "halves" : parts);
  }
  const auto breaks_off = [&](std::int64_t a, std::int64_t b) {
    return b != (a + 1) % blocking.blocks;
  };
  if (std::adjacent_find(order.begin(), order.end(), breaks_off) == order.end()) {
    return fmt::format("{}, TEST is GOLDEN rolled by {}.", where,
                       group - order[0] * blocking.block);
  }
  if (blocking.blocks <= kMostInGroup) {
    return fmt::format("{}, TEST has GOLDEN's {} in the order {}.", where, parts,
                       join_integers(order, ", "));
  }
  Shape moved;
  for (std::int64_t block = 0; block < blocking.blocks; ++block) {
    if (order[block] != block) moved.push_back(block);
  }
  return fmt::format("{}, TEST has GOLDEN's {} {}: those at {}.", where, parts,
                     is_one_to_one(order) ? "in another order" : "repeated in place of others",
                     indices_phrase(moved));
}

/// Whether the slices look like the entries of a list, such as detections, whose order may be free.
bool is_list(const Suspect& suspect, const Blocking& blocking, const Shape& order) {
  constexpr std::int64_t kLongestEntry = 128;
  const Shape& shape = suspect.pair.golden.shape;
  return suspect.judge_with && blocking.blocks == shape[blocking.axis] && is_one_to_one(order) &&
         element_count(shape) / blocking.blocks <= kLongestEntry &&
         suspect.pair_with({.any_order = blocking.axis});
}

}  // namespace

std::optional<Explanation> find_reordered(const Trial& trial) {
  constexpr int kMostAttempts = 3;
  const Suspect& suspect = trial.suspect;
  const Shape& shape = suspect.pair.golden.shape;
  const Elements golden(suspect.pair.golden, 1);
  const Elements test(suspect.pair.test, 1);
  const std::int64_t most_blocks = golden.is_held() && test.is_held() ? 8192 : 256;
  int attempts = 0;
  for (const Blocking& blocking : blockings_of(shape, most_blocks)) {
    const std::optional<Shape> order = order_under(trial, golden, test, blocking);
    if (!order) continue;
    const Misfit misfit = measure_order(trial, blocking, *order);
    if (!trial.accepts(misfit)) {
      if (++attempts == kMostAttempts) break;
      continue;
    }
    const Finding finding = {
        FindingKind::reordered,
        order_sentence(blocking, *order, shape[blocking.axis]),
        {{"axis", Number(blocking.axis)}, {"block", Number(blocking.block)}, {"order", *order}}};
    Remainder remainder = {.left = misfit.left()};
    if (is_list(suspect, blocking, *order)) {
      remainder.fix.any_order = blocking.axis;
      const std::optional<TensorPair> matched = suspect.pair_with(remainder.fix);
      if (matched) remainder.left = rel_l2(sums_of(trial.engine, *matched));
    }
    Explanation explanation = conclude(suspect, {finding}, remainder);
    explanation.overlap =
        static_cast<double>(distinct_in(*order)) / static_cast<double>(blocking.blocks);
    return explanation;
  }
  return std::nullopt;
}

}  // namespace tensoreval::diagnosis
