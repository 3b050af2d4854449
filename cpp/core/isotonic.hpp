// Success rates that respect a partial order: the maximum-likelihood estimates under any link.
#pragma once

#include <span>

#include "core/item.hpp"

namespace cogdiag {

// Added to every count, so that a cell with no examinees has a rate too.
inline constexpr double kTrace = 1e-100;

void isotonic_rates(std::span<const double> right, std::span<const double> wrong,
                    std::span<const Order> order, std::span<double> rates);

}  // namespace cogdiag
