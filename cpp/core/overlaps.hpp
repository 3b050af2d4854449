// How many examinees were given every item of two pairs, from the few items that each one missed.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/team.hpp"

namespace cogdiag {

struct Pair {
    size_t low;
    size_t high;  // It may be the same item.
};

// `given` has a row of `n_items` truth values for each weight. Fills `out`, pairs by pairs.
void sum_overlaps(const bool* given, size_t n_items, std::span<const double> weights,
                  std::span<const Pair> pairs, double* out, Team& team);

}  // namespace cogdiag
