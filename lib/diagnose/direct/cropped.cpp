// `padded`, the other way round: TEST is a crop of GOLDEN, or a file that was cut short.
#include <fmt/core.h>

#include <algorithm>

#include "lib/base/parse.h"
#include "lib/diagnose/causes/margins.h"
#include "lib/diagnose/direct/causes.h"
#include "lib/diagnose/pass.h"

namespace tensoreval::diagnosis {
namespace {

struct Crop {
  TensorPair overlap;
  Fix fix;
  std::string message;
};

std::vector<Crop> crops_of(const TensorPair& pair) {
  const Shape& golden = pair.golden.shape;
  const Shape& test = pair.test.shape;
  if (test.size() == 1 && golden.size() > 1 && test[0] < pair.golden.count()) {
    const Slice start = {{.stop = test[0]}};
    return {{flat_parts(pair, 0, 0, test[0]),
             {.test = {.shape = test}, .golden = {.shape = Shape{-1}, .slice = start}},
             fmt::format("TEST holds only the first {} of GOLDEN's {}.", count_text(test[0]),
                         counted(pair.golden.count(), "element"))}};
  }
  if (test.size() != golden.size() || pair.test.count() == pair.golden.count()) return {};
  Shape shared(golden.size());
  for (std::size_t axis = 0; axis < shared.size(); ++axis) {
    shared[axis] = std::min(golden[axis], test[axis]);
  }
  if (shared == golden) return {};
  std::vector<Crop> crops;
  for (const Box& box : placements_of(shared, golden, golden.size() > 1)) {
    Crop crop = {{cropped(pair.golden, box), cropped(pair.test, Box::whole(shared))},
                 {.golden = {.slice = slice_of(box, golden)}}};
    if (shared != test) crop.fix.test.slice = slice_of(Box::whole(shared), test);
    crop.message =
        fmt::format("TEST {} a crop of GOLDEN: its part [{}].",
                    shared == test ? "is" : "starts with", slice_text(slice_of(box, golden)));
    crops.push_back(std::move(crop));
  }
  return crops;
}

}  // namespace

std::optional<Explanation> find_cropped(const Trial& trial) {
  const Suspect& suspect = trial.suspect;
  std::vector<Crop> crops = crops_of(suspect.pair);
  if (crops.empty()) return std::nullopt;
  double most_left = trial.most_left;
  const Shape& shape = suspect.pair.test.shape;
  for (int axis = 0; axis < std::ssize(shape) && suspect.pair.golden.rank() == std::ssize(shape);
       ++axis) {
    if (shape[axis] != suspect.pair.golden.shape[axis])
      most_left = std::min(most_left, most_left_by_margin(suspect, axis));
  }
  std::optional<Crop> best;
  double least = most_left;
  for (Crop& crop : crops) {
    const std::vector<double> golden = glimpse_of(crop.overlap.golden);
    const std::vector<double> test = glimpse_of(crop.overlap.test);
    const double left = misfit_of(test, golden, golden).left();
    if (!(left < least) || !agree_beyond_chance(golden, test, 1)) continue;
    least = left;
    best = std::move(crop);
  }
  if (!best) return std::nullopt;
  Remainder remainder = {.left = rel_l2(sums_of(trial.engine, best->overlap)),
                         .overlap = static_cast<double>(best->overlap.golden.count()) /
                                    static_cast<double>(suspect.pair.golden.count())};
  if (!(remainder.left <= most_left)) return std::nullopt;
  // The fix's slices replace the user's, and then take other elements.
  const std::optional<TensorPair> fixed = suspect.pair_with(best->fix);
  if (fixed && fixed->golden.shape == best->overlap.golden.shape &&
      misfit_of(glimpse_of(fixed->test), glimpse_of(fixed->golden), glimpse_of(fixed->golden))
              .left() == least) {
    remainder.fix = best->fix;
  }
  return conclude(suspect, {{FindingKind::padded, best->message}}, remainder);
}

}  // namespace tensoreval::diagnosis
