#include "lib/diagnose/wording.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <utility>

#include "lib/base/parse.h"

namespace tensoreval::diagnosis {

char letter_of_axis(const Shape& shape, ImageAxes images, int axis) {
  const auto rank = static_cast<int>(shape.size());
  const std::optional<int> channels = axis_of(images.layout, 'c', rank);
  if (rank != rank_of(images.layout) || !channels) return 0;
  const bool are_colours = axis == channels && shape[axis] == 3;
  return images.are_known || are_colours ? name_of(images.layout)[axis] : '\0';
}

std::string indices_phrase(const Shape& indices) {
  constexpr std::size_t kMostParts = 6;
  std::vector<std::string> parts;
  std::size_t next = 0;
  while (next < indices.size() && parts.size() < kMostParts) {
    std::size_t end = next + 1;
    while (end < indices.size() && indices[end] == indices[end - 1] + 1) ++end;
    const bool is_range = end - next > 2;
    parts.push_back(is_range ? fmt::format("{} to {}", indices[next], indices[end - 1])
                             : std::to_string(indices[next]));
    next = is_range ? end : next + 1;
  }
  if (next < indices.size()) parts.push_back(fmt::format("{} more", indices.size() - next));
  const std::string last = parts.back();
  parts.pop_back();
  return fmt::format("{} {}{}{}", indices.size() == 1 ? "index" : "indices", join(parts, ", "),
                     parts.empty() ? "" : " and ", last);
}

std::string share_phrase(double share) {
  if (share >= 1) return "All";
  if (share >= 0.999) return "Over 99.9%";
  return fmt::format("{:g}%", std::floor(share * 1000) / 10);
}

std::string cause_sentence(std::string_view phrase, bool is_first) {
  if (is_first) return fmt::format("TEST is GOLDEN {}.", phrase);
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kOpenings = {
      {{"with ", "It also has "},
       {"times ", "It is also multiplied by "},
       {"plus ", "It is also offset by "},
       {"minus ", "It is also offset by -"}}};
  for (const auto& [word, opening] : kOpenings) {
    if (phrase.starts_with(word)) return fmt::format("{}{}.", opening, phrase.substr(word.size()));
  }
  return fmt::format("It is also {}.", phrase);
}

}  // namespace tensoreval::diagnosis
