#include "core/item.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <stdexcept>

#include "core/glm.hpp"
#include "core/isotonic.hpp"

namespace cogdiag {
namespace {

using Row = std::vector<double>;

std::vector<Order> order_cells(std::span<const uint32_t> cell_of_pattern) {
    std::set<Order> order;
    for (size_t pattern = 0; pattern < cell_of_pattern.size(); ++pattern) {
        for (size_t skill = 1; skill < cell_of_pattern.size(); skill *= 2) {
            const Order pair{cell_of_pattern[pattern], cell_of_pattern[pattern | skill]};
            if (pair.low != pair.high) order.insert(pair);
        }
    }
    return {order.begin(), order.end()};
}

// Maps each row a to its limit in a * coefficients >= limit.
std::map<Row, double> constrain(const std::vector<Row>& cells, std::span<const Order> order, size_t last_cell,
                                Link link) {
    std::map<Row, double> constraints;
    for (const auto [low, high] : order) {
        Row rise = cells[high];
        std::ranges::transform(rise, cells[low], rise.begin(), std::minus{});
        constraints[rise] = 0;
    }
    for (size_t cell = 0; cell < cells.size(); ++cell) {
        // In a monotone item, the bounds on the first and the last cell hold for those between.
        if (order.empty() || cell == 0) constraints[cells[cell]] = apply_link(link, kBound);
        if (order.empty() || cell == last_cell) {
            Row negated = cells[cell];
            std::ranges::transform(negated, negated.begin(), std::negate{});
            constraints[negated] = -apply_link(link, 1 - kBound);
        }
    }
    return constraints;
}

}  // namespace

Item::Item(Profile skills, std::span<const double> design, Link link, bool monotone)
    : skills_(skills), link_(link) {
    const auto n_skills = static_cast<size_t>(std::popcount(skills));
    if (n_skills > kMaxItemSkills || std::bit_width(skills) > kMaxSkills) {
        throw std::invalid_argument("an item has too many skills");
    }
    cell_of_pattern_.resize(size_t{1} << n_skills);
    const size_t n_columns = design.size() / cell_of_pattern_.size();
    if (design.size() != n_columns * cell_of_pattern_.size() ||
        !std::ranges::all_of(design, [](double x) { return std::isfinite(x); })) {
        throw std::invalid_argument("a design needs a row of finite numbers per pattern");
    }
    for (size_t first = 0; first < design.size(); first += n_columns) {
        if (design[first] != 1) throw std::invalid_argument("a design starts with a column of ones");
    }
    std::vector<Row> cells;
    std::map<Row, uint32_t> cell_of_row;
    for (uint32_t pattern = 0; pattern < cell_of_pattern_.size(); ++pattern) {
        cell_of_pattern_[pattern] = pattern;
        if (design.empty()) continue;
        const auto row = design.subspan(pattern * n_columns, n_columns);
        const auto [entry, added] = cell_of_row.try_emplace(Row(row.begin(), row.end()), cells.size());
        if (added) cells.push_back(entry->first);
        cell_of_pattern_[pattern] = entry->second;
    }
    n_cells_ = design.empty() ? cell_of_pattern_.size() : cells.size();
    if (monotone) order_ = order_cells(cell_of_pattern_);
    if (design.empty() || n_columns >= n_cells_) return;
    for (const Row& row : cells) design_.insert(design_.end(), row.begin(), row.end());
    for (const auto& [row, limit] : constrain(cells, order_, cell_of_pattern_.back(), link)) {
        constraints_.insert(constraints_.end(), row.begin(), row.end());
        limits_.push_back(limit);
    }
}

uint32_t Item::cell(Profile profile) const {
    size_t pattern = 0;
    size_t place = 1;
    for (Profile rest = skills_; rest != 0; rest &= rest - 1, place *= 2) {
        pattern += ((profile >> std::countr_zero(rest)) & 1) * place;
    }
    return cell_of_pattern_[pattern];
}

void Item::maximise(std::span<const double> counts, std::span<double> probabilities,
                    std::vector<double>& coefficients) const {
    const auto wrong = counts.first(n_cells_);
    const auto right = counts.last(n_cells_);
    const auto success = probabilities.last(n_cells_);
    if (design_.empty()) {
        isotonic_rates(right, wrong, order_, success);
    } else {
        fit_glm({design_, constraints_, limits_, link_}, right, wrong, coefficients, success);
    }
    // Order-restricted rates, cut at the bounds, are the exact solution under both. A GLM is within
    // rounding error of its constraints already.
    for (double& p : success) p = std::clamp(p, kBound, 1 - kBound);
    for (const auto [low, high] : order_) success[high] = std::max(success[high], success[low]);
    for (size_t cell = 0; cell < n_cells_; ++cell) probabilities[cell] = 1 - success[cell];
}

}  // namespace cogdiag
