#include "core/slope.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace cogdiag {
namespace {

// In lanes, so that it vectorises.
template <typename Term>
double sum(size_t n, Term term) {
    std::array<double, 8> sums{};
    size_t i = 0;
    for (; i + sums.size() <= n; i += sums.size()) {
        for (size_t lane = 0; lane < sums.size(); ++lane) sums[lane] += term(i + lane);
    }
    for (; i < n; ++i) sums[0] += term(i);
    return std::reduce(sums.begin(), sums.end());
}

}  // namespace

void add_scaled(Vector& to, double scale, std::span<const double> from) {
    for (size_t i = 0; i < to.size(); ++i) to[i] += scale * from[i];
}

double Slope::inner(const Vector& a, const Vector& b) const {
    return 4 * sum(a.size(), [&](size_t i) { return weights[i] * a[i] * b[i]; });
}

double Slope::free_inner(const Vector& move, const Vector& b) const {
    return 4 * sum(b.size(), [&](size_t i) { return weights[i] * freedom[i] * move[i] * b[i]; });
}

double Slope::plain_gain() const {
    double best = 4 * sum(roots.size(), [&](size_t i) { return weights[i] * gradient[i] * gradient[i]; });
    for (size_t i = roots.size(); const FreeClass& own : classes) {
        const double rise = std::max(gradient[i], 0.0);
        best = std::max(best, 4 * weights[i++] * rise * rise / (own.curvature + own.wall));
    }
    return best;
}

}  // namespace cogdiag
