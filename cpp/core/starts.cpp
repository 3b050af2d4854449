#include "core/starts.hpp"

#include <bit>
#include <cmath>
#include <numeric>

namespace cogdiag {

std::vector<double> draw_start(const Structure& structure, double spread, Random& random) {
    const auto noise = [&] { return spread * random.uniform(-1, 1); };
    std::vector<double> start(structure.size());
    for (size_t j = 0; j < structure.items().size(); ++j) {
        const Item& item = structure.items()[j];
        const auto cells = item.cell_of_pattern();
        std::vector<double> lift{0};
        while (lift.size() < cells.size()) {
            const double effect = 1 + 0.95 * noise();
            for (size_t p = 0, n = lift.size(); p < n; ++p) lift.push_back(lift[p] + effect);
        }
        const double low = 0.2 + 0.17 * noise();
        const double high = 0.8 + 0.17 * noise();
        const double bend = std::exp(noise());  // Above 1 the skills must combine; below, one will do.
        std::vector<double> sums(item.n_cells());
        std::vector<double> sizes(item.n_cells());
        for (size_t p = 0; p < cells.size(); ++p) {
            sums[cells[p]] += low + (high - low) * std::pow(lift[p] / lift.back(), bend);
            ++sizes[cells[p]];
        }
        for (size_t cell = 0; cell < item.n_cells(); ++cell) {
            start[structure.offset(j) + cell] = 1 - sums[cell] / sizes[cell];
            start[structure.offset(j) + item.n_cells() + cell] = sums[cell] / sizes[cell];
        }
    }

    // At 0 the skills are independent, and at 1 every number of mastered skills is equally common.
    const double together = std::max(0.0, 0.5 + noise());
    std::vector<double> by_count{1};
    for (size_t m = 0; m < structure.n_skills(); ++m) {
        const double odds = static_cast<double>(m + 1) / static_cast<double>(structure.n_skills() - m);
        by_count.push_back(by_count.back() * std::pow(odds, std::min(together, 1.0)));
    }
    const auto shares = std::span(start).subspan(structure.class_offset());
    for (size_t c = 0; c < shares.size(); ++c) {
        shares[c] = by_count[std::popcount(structure.classes()[c])] * std::exp(noise());
    }
    const double total = std::reduce(shares.begin(), shares.end());
    for (double& share : shares) share /= total;
    return start;
}

}  // namespace cogdiag
