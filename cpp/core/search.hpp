// The fit loop: many starts side by side on few examinees, then the best few on more and more of them.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/sample.hpp"

namespace cogdiag {

struct SearchOptions {
    std::optional<size_t> starts;    // By default, as many as the data call for and their size allows.
    std::vector<Estimates> initial;  // Further starts. The result is never worse than any of them.
    std::vector<Estimates> axes;     // For those: as `Axes`.
    double tolerance;                // On the remaining fall in deviance.
    size_t max_passes;
    uint64_t seed;
    bool with_deviance;  // Without it, the last pass is saved, and the estimates are a step further on.
    std::function<void(double)> report;  // Hears the share of the work done.
};

struct Solution {
    Estimates estimates;
    double deviance;
    double remaining;
    bool converged;
    size_t passes;  // Of the best start, over all examinees.
    size_t starts;
    size_t agreed;
};

Solution search(const Structure& structure, const Source& source, const SearchOptions& options, Team& team);

}  // namespace cogdiag
