#include "core/block.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/glm.hpp"
#include "core/isotonic.hpp"
#include "core/linear.hpp"
#include "core/require.hpp"

namespace cogdiag {

Block::Block(size_t n_cells, std::vector<Order> order, Link link, std::vector<double> design,
             std::vector<double> start)
    : n_cells_(n_cells),
      order_(std::move(order)),
      link_(link),
      design_(std::move(design)),
      start_(std::move(start)) {
    require(n_cells > 0 && n_cells < (1 << 24), "a block needs cells");
    require(std::ranges::all_of(order_, [&](Order pair) { return std::max(pair.low, pair.high) < n_cells; }),
            "the order names a cell that is not there");
    require(design_.size() == n_cells * start_.size() && start_.size() <= n_cells &&
                std::ranges::all_of(design_, [](double x) { return std::abs(x) <= 1; }),
            "a design needs a row per cell, with entries from -1 to 1");
    if (!design_.empty()) constrain();
}

Block::Block(std::vector<double> fixed) : Block(fixed.size(), {}) {
    require(are_probabilities(fixed), "expected probabilities");
    fixed_ = std::move(fixed);
}

void Block::constrain() {
    const size_t n = start_.size();
    std::map<std::vector<double>, double> distinct;
    const auto add = [&](size_t cell, double sign, const double* minus, double limit) {
        std::vector<double> row(n);
        for (size_t i = 0; i < n; ++i)
            row[i] = sign * design_[cell * n + i] - (minus == nullptr ? 0 : minus[i]);
        require(dot(row.data(), start_.data(), n) >= limit - 1e-9, "the start breaks a constraint");
        distinct[row] = limit;
    };
    // A cell with an earlier one below it needs no lower bound of its own, and likewise above.
    std::vector<bool> has_lower(n_cells_);
    std::vector<bool> has_higher(n_cells_);
    for (const auto [low, high] : order_) {
        add(high, 1, &design_[low * n], 0);
        if (low < high) has_lower[high] = has_higher[low] = true;
    }
    for (size_t cell = 0; cell < n_cells_; ++cell) {
        if (!has_lower[cell]) add(cell, 1, nullptr, apply_link(link_, kBound));
        if (!has_higher[cell]) add(cell, -1, nullptr, -apply_link(link_, 1 - kBound));
    }
    for (const auto& [row, limit] : distinct) {
        constraints_.insert(constraints_.end(), row.begin(), row.end());
        limits_.push_back(limit);
    }
}

void Block::maximise(std::span<const double> counts, std::span<double> probabilities,
                     std::vector<double>& coefficients) const {
    const auto wrong = counts.first(n_cells_);
    const auto right = counts.last(n_cells_);
    const auto success = probabilities.last(n_cells_);
    if (!fixed_.empty()) {
        std::ranges::transform(fixed_, success.begin(), possible);
    } else {
        if (design_.empty()) {
            isotonic_rates(right, wrong, order_, success);
        } else {
            if (coefficients.empty()) coefficients = start_;
            fit_glm({design_, constraints_, limits_, link_}, right, wrong, coefficients, success);
        }
        // Order-restricted rates, cut at the bounds, are the exact solution under both. A GLM is within
        // rounding error of its constraints already.
        for (double& p : success) p = std::fmin(std::fmax(p, kBound), 1 - kBound);
        for (const auto [low, high] : order_) success[high] = std::max(success[high], success[low]);
    }
    for (size_t cell = 0; cell < n_cells_; ++cell) probabilities[cell] = possible(1 - success[cell]);
}

}  // namespace cogdiag
