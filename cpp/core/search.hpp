// The fit loop: many starts side by side on few examinees, then the best few on more and more of them.
#pragma once

#include <functional>
#include <vector>

#include "core/sample.hpp"

namespace cogdiag {

struct SearchOptions {
    size_t starts = 0;               // Random starts; see `automatic`.
    bool automatic = true;           // Take as many as the data call for and their size allows.
    std::vector<Estimates> initial;  // Starts that are given.
    double tolerance = 0;            // On the remaining fall in deviance.
    size_t max_passes = 0;
    uint64_t seed = 0;
    std::function<void(double)> report = [](double) {};  // The share of the work done; from any thread.
};

struct Solution {
    Estimates estimates;
    double deviance = 0;
    double remaining = 0;
    bool converged = false;
    size_t passes = 0;  // Over all examinees.
    size_t starts = 0;
    size_t agreed = 0;
};

Solution search(const Structure& structure, const Source& source, const SearchOptions& options, Team& team);

}  // namespace cogdiag
