// Finds the boxes that are wrong, as a decision tree would: a box is cut in two where that best
// parts wrong elements from right ones, until each part is of one kind.
#include <algorithm>
#include <cmath>

#include "lib/diagnose/places/marks.h"

namespace tensoreval::diagnosis {
namespace {

constexpr std::size_t kMostBoxes = 32;
constexpr int kMostCuts = 160;

struct WrongBox {
  Box box;
  MarkCount count;
};

MarkCount sum_of(const std::vector<MarkCount>& profile) {
  MarkCount total;
  for (const MarkCount& count : profile) total.merge(count);
  return total;
}

/// The log-likelihood of the marks, if each is wrong with the same probability.
double likelihood(const MarkCount& count) {
  const double density = count.density();
  if (density == 0 || density == 1) return 0;
  return static_cast<double>(count.wrong) * std::log(density) +
         static_cast<double>(count.telling - count.wrong) * std::log1p(-density);
}

struct Cut {
  std::size_t axis = 0;
  std::int64_t at = 0;
  double gain = 0;
};

Cut best_cut(const MarkProfiles& profiles, const MarkCount& all) {
  const double uncut = likelihood(all);
  Cut best;
  for (std::size_t axis = 0; axis < profiles.size(); ++axis) {
    const std::vector<MarkCount>& profile = profiles[axis];
    MarkCount before;
    for (std::int64_t at = 1; at < std::ssize(profile); ++at) {
      before.merge(profile[at - 1]);
      if (profile[at].wrong == profile[at - 1].wrong) continue;
      const MarkCount after = {all.wrong - before.wrong, all.telling - before.telling};
      const double gain = likelihood(before) + likelihood(after) - uncut;
      if (gain > best.gain) best = {axis, at, gain};
    }
  }
  return best;
}

/// Drops the positions at either end of each axis at which nothing is wrong.
Box trimmed(Box box, const MarkProfiles& profiles) {
  const auto has_wrong = [](const MarkCount& count) { return count.wrong > 0; };
  for (std::size_t axis = 0; axis < profiles.size(); ++axis) {
    const std::vector<MarkCount>& profile = profiles[axis];
    const auto first = std::find_if(profile.begin(), profile.end(), has_wrong);
    box.origin[axis] += first - profile.begin();
    box.extent[axis] = std::find_if(profile.rbegin(), profile.rend(), has_wrong).base() - first;
  }
  return box;
}

class BoxFinder {
 public:
  BoxFinder(const Marks& marks, std::uint8_t threshold) : marks_(marks), threshold_(threshold) {}

  [[nodiscard]] bool gave_up() const { return cuts_ > kMostCuts; }

  std::vector<WrongBox> boxes_in(const Box& box, bool was_halved = false) {
    constexpr std::int64_t kFewestWrong = 3;
    constexpr std::int64_t kFewestToHalve = 16;
    const MarkProfiles profiles = marks_.profiles(box, threshold_);
    const MarkCount all = sum_of(profiles[0]);
    if (all.wrong < kFewestWrong || gave_up()) return {};
    if (const Box tight = trimmed(box, profiles); tight.extent != box.extent) {
      return boxes_in(tight);
    }
    Cut cut = best_cut(profiles, all);
    const bool halves = cut.gain < 4 + std::log(static_cast<double>(all.telling));
    if (halves) {
      // No one cut parts boxes that lie on a diagonal, but once they are halved, one does.
      if (was_halved || all.density() > 0.7 || all.wrong < kFewestToHalve) {
        return all.density() >= 0.3 ? std::vector<WrongBox>{{box, all}} : std::vector<WrongBox>();
      }
      cut.axis = std::max_element(box.extent.begin(), box.extent.end()) - box.extent.begin();
      cut.at = box.extent[cut.axis] / 2;
    }
    ++cuts_;
    Box before = box;
    Box after = box;
    before.extent[cut.axis] = cut.at;
    after.origin[cut.axis] += cut.at;
    after.extent[cut.axis] -= cut.at;
    std::vector<WrongBox> found = boxes_in(before, halves);
    for (WrongBox& more : boxes_in(after, halves)) found.push_back(std::move(more));
    MarkCount held;
    for (const WrongBox& part : found) held.merge(part.count);
    // The cut only parted what is surely wrong from what is mostly so.
    if (100 * held.telling >= 97 * all.telling) return {{box, all}};
    return found;
  }

 private:
  const Marks& marks_;
  std::uint8_t threshold_;
  int cuts_ = 0;
};

Box bounding_box(const Box& first, const Box& second) {
  Box both = first;
  for (std::size_t axis = 0; axis < both.origin.size(); ++axis) {
    both.origin[axis] = std::min(first.origin[axis], second.origin[axis]);
    both.extent[axis] = std::max(first.origin[axis] + first.extent[axis],
                                 second.origin[axis] + second.extent[axis]) -
                        both.origin[axis];
  }
  return both;
}

/// A cut that was made for one box may have gone through another.
void rejoin(std::vector<Box>& boxes) {
  for (std::size_t first = 0; first < boxes.size(); ++first) {
    for (std::size_t second = first + 1; second < boxes.size(); ++second) {
      const Box both = bounding_box(boxes[first], boxes[second]);
      if (both.count() != boxes[first].count() + boxes[second].count()) continue;
      boxes[first] = both;
      boxes.erase(boxes.begin() + second);
      return rejoin(boxes);
    }
  }
}

}  // namespace

std::vector<Box> wrong_boxes(const Marks& marks, std::uint8_t threshold) {
  const Box whole = Box::whole(marks.shape);
  BoxFinder finder(marks, threshold);
  std::vector<Box> boxes;
  MarkCount inside;
  for (const WrongBox& found : finder.boxes_in(whole)) {
    boxes.push_back(found.box);
    inside.merge(found.count);
  }
  if (boxes.empty() || finder.gave_up()) return {};
  rejoin(boxes);
  const MarkCount all = sum_of(marks.profiles(whole, threshold)[0]);
  const MarkCount outside = {all.wrong - inside.wrong, all.telling - inside.telling};
  // How much likelier the marks are with the boxes than scattered at random, against the number of
  // ways to place the boxes.
  const double evidence = likelihood(inside) + likelihood(outside) - likelihood(all);
  const double needed = 10 + 2 * static_cast<double>(boxes.size()) * std::log(all.telling);
  if (boxes.size() > kMostBoxes || inside.density() < 0.7 || inside.wrong < 9 * outside.wrong ||
      20 * outside.telling < all.telling || evidence < needed) {
    return {};
  }
  std::sort(boxes.begin(), boxes.end(),
            [](const Box& a, const Box& b) { return a.origin < b.origin; });
  return boxes;
}

}  // namespace tensoreval::diagnosis
