// Where a search sets out from.
#pragma once

#include <vector>

#include "core/random.hpp"
#include "core/structure.hpp"

namespace cogdiag {

// Probabilities in the layout under which success rises with every skill. A `spread` of 0 gives a plain
// guess, and 1 the widest variety.
std::vector<double> draw_start(const Structure& structure, double spread, Random& random);

}  // namespace cogdiag
