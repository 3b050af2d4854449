#include "core/starts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace cogdiag {

std::vector<double> draw_start(const Structure& structure, double spread, Random& random) {
    const auto noise = [&] { return spread * random.uniform(-1, 1); };
    std::vector<double> start(structure.size());
    for (const Item& item : structure.items()) {
        const auto& cells = item.cell_of_pattern;
        std::vector<double> lift{0};
        while (lift.size() < cells.size()) {
            const double effect = 1 + 0.95 * noise();
            for (size_t p = 0, n = lift.size(); p < n; ++p) lift.push_back(lift[p] + effect);
        }
        const double low = 0.2 + 0.17 * noise();
        const double high = 0.8 + 0.17 * noise();
        const double bend = std::exp(noise());  // Above 1 the skills must combine; below, one will do.
        double* wrong = &start[structure.offset(item.block)];
        for (size_t p = 0; p < cells.size(); ++p) {
            const double success = low + (high - low) * (p == 0 ? 0 : std::pow(lift[p] / lift.back(), bend));
            wrong[cells[p]] += 1 - success;
            wrong[structure.n_cells(item) + cells[p]] += success;
        }
    }
    for (size_t b = 0; b < structure.blocks().size(); ++b) {
        double* wrong = &start[structure.offset(b)];
        for (size_t cell = 0, n = structure.blocks()[b].n_cells(); cell < n; ++cell) {
            wrong[cell] /= wrong[cell] + wrong[n + cell] + 1e-100;
            wrong[n + cell] = 1 - wrong[cell];
        }
    }

    // At 0 the skills are independent, and at 1 every number of mastered skills is equally common.
    const double together = std::max(0.0, 0.5 + noise());
    std::vector<double> by_count{1};
    for (size_t m = 0; m < structure.n_skills(); ++m) {
        const double odds = static_cast<double>(m + 1) / static_cast<double>(structure.n_skills() - m);
        by_count.push_back(by_count.back() * std::pow(odds, std::min(together, 1.0)));
    }
    const auto shares = std::span(start).subspan(structure.class_offset(), structure.classes().size());
    for (size_t c = 0; c < shares.size(); ++c) {
        shares[c] = by_count[std::popcount(structure.classes()[c])] * std::exp(noise());
    }
    const double total = std::reduce(shares.begin(), shares.end());
    for (double& share : shares) share /= total;
    for (size_t group = 1; group < structure.n_groups(); ++group)
        std::ranges::copy(shares, &start[structure.class_offset(group)]);
    return start;
}

}  // namespace cogdiag
