#include "core/distribution.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/buffer.hpp"
#include "core/dispatch.hpp"
#include "core/linear.hpp"
#include "core/require.hpp"

namespace cogdiag {

Distribution::Distribution(std::vector<Profile> profiles)
    : profiles_(std::move(profiles)),
      n_skills_(std::bit_width(std::reduce(profiles_.begin(), profiles_.end(), Profile{0}, std::bit_or{}))) {
    require(!profiles_.empty() && n_skills_ <= kMaxSkills, "a distribution needs profiles");
}

double Distribution::evaluate(std::span<const double> coefficients, std::span<const double> counts,
                              std::span<double> shares) const {
    weigh(coefficients, shares);
    const double total = std::reduce(shares.begin(), shares.end());
    for (double& share : shares) share = std::max(1e-100, share / total);
    std::vector<double> logs(shares.begin(), shares.end());
    logs.resize(padded(logs.size()), 1.0);
    kernels().logarithm(logs.data(), logs.data(), logs.size());
    return std::transform_reduce(counts.begin(), counts.end(), logs.begin(), 0.0);
}

void Distribution::maximise(std::span<const double> counts, std::span<double> shares,
                            std::vector<double>& coefficients) const {
    const size_t n = n_coefficients();
    const bool warm = !coefficients.empty();
    if (!warm) std::ranges::transform(ranges_, std::back_inserter(coefficients), &Range::start);
    std::vector<double> observed(counts.begin(), counts.end());
    const double total = std::reduce(counts.begin(), counts.end());
    for (double& count : observed) count /= total + 1e-300;
    double value = evaluate(coefficients, observed, shares);
    double enough = 0;
    for (int iteration = 0; iteration < 200 && n > 0 && total > 0; ++iteration) {
        const Quadratic here = expand(coefficients, observed, shares);
        std::vector<size_t> free;  // All but those that press on a bound.
        std::vector<double> gradient;
        for (size_t i = 0; i < n; ++i) {
            const double slope = here.gradient[i];
            if (coefficients[i] == (slope > 0 ? ranges_[i].high : ranges_[i].low)) continue;
            free.push_back(i);
            gradient.push_back(slope);
        }
        std::vector<double> information;
        for (const size_t i : free) {
            for (const size_t j : free)
                information.push_back(here.information[i * n + j] + (i == j ? 1e-11 : 0));
        }
        std::vector<double> step = gradient;
        solve_positive(information.data(), step.data(), free.size());
        const double gain = dot(step.data(), gradient.data(), free.size());
        if (!(gain > 1e-15)) return;

        const std::vector<double> before = coefficients;
        double length = std::min(1.0, 4 / std::sqrt(dot(step.data(), step.data(), free.size())));
        for (int halvings = 0;; ++halvings, length = halvings < 30 ? length / 2 : 0) {
            for (size_t f = 0; f < free.size(); ++f) {
                const size_t i = free[f];
                coefficients[i] = std::clamp(before[i] + length * step[f], ranges_[i].low, ranges_[i].high);
            }
            const double reached = evaluate(coefficients, observed, shares);
            if (length == 0) return;
            // So near the top, rounding error is as large as the gain.
            if (reached > value || gain < 1e-12) {
                value = reached;
                break;
            }
        }
        // Within a fit, a solution need only be near beside the last one: both then converge together.
        if (gain < enough) return;
        if (warm && iteration == 0) enough = 1e-2 * gain;
    }
}

FixedShares::FixedShares(std::vector<Profile> profiles, std::vector<double> shares)
    : Distribution(std::move(profiles)), shares_(std::move(shares)) {
    require(shares_.size() == profiles_.size() && are_probabilities(shares_) && std::ranges::max(shares_) > 0,
            "expected a proportion per profile");
}

void FixedShares::weigh(std::span<const double>, std::span<double> weights) const {
    std::ranges::copy(shares_, weights.begin());
}

}  // namespace cogdiag
