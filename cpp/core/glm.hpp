// A binomial GLM under linear inequality constraints.
#pragma once

#include <span>
#include <vector>

#include "core/block.hpp"

namespace cogdiag {

struct Glm {
    std::span<const double> design;       // A row per cell.
    std::span<const double> constraints;  // Rows a, with a * coefficients >= limit.
    std::span<const double> limits;
    Link link;
};

double apply_link(Link link, double probability);

// Maximises the likelihood from feasible `coefficients`.
void fit_glm(const Glm& glm, std::span<const double> right, std::span<const double> wrong,
             std::vector<double>& coefficients, std::span<double> probabilities);

}  // namespace cogdiag
