// Success rates that respect a partial order: the maximum-likelihood estimates under any link.
#pragma once

#include <span>

#include "core/block.hpp"

namespace cogdiag {

void isotonic_rates(std::span<const double> right, std::span<const double> wrong,
                    std::span<const Order> order, std::span<double> rates);

}  // namespace cogdiag
