// The tables of the causes that combine. A new one is a file in this folder, and its lines here.
#pragma once

#include <array>

#include "lib/diagnose/search/screen.h"

namespace tensoreval::diagnosis {

/// Adds the other types and byte orders that a raw TEST could have.
void add_reinterpretations(const Suspect& suspect, double unit, std::deque<Reading>& readings);

/// Adds the ways to leave padding out of each reading that has more elements than GOLDEN.
void add_paddings(const Suspect& suspect, double unit, std::deque<Reading>& readings);

/// Offers the screen every arrangement of one kind.
using ArrangementKind = void(Screen& screen, const Reading& reading);
ArrangementKind offer_flipped, offer_permuted, offer_split, offer_shifted, offer_pitched;
inline constexpr std::array kArrangementKinds = {offer_flipped, offer_permuted, offer_split,
                                                 offer_shifted};
/// These may see only a blank part of the probes, and would then push better ones out of the
/// screen. So they get one of their own.
inline constexpr std::array kPartialArrangementKinds = {offer_pitched};

/// Adds the relations of one kind that fit the sample.
using RelationKind = void(const SampledValues& pairs, const Circumstances& known,
                          std::vector<Relation>& into);
RelationKind fit_rounded, fit_affine, fit_clipped, fit_along_axis;
inline constexpr std::array kRelationKinds = {fit_rounded, fit_affine, fit_clipped, fit_along_axis};

}  // namespace tensoreval::diagnosis
