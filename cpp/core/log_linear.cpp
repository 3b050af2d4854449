// Sums over subsets and supersets take one sweep of the cube of profiles per skill, however many terms there
// are.
#include <algorithm>
#include <cmath>

#include "core/buffer.hpp"
#include "core/dispatch.hpp"
#include "core/distribution.hpp"
#include "core/require.hpp"

namespace cogdiag {
namespace {

template <typename Action>
void for_each_edge(std::vector<double>& cube, Action action) {
    for (size_t skill = 1; skill < cube.size(); skill *= 2) {
        for (size_t first = 0; first < cube.size(); first += 2 * skill) {
            for (size_t without = first; without < first + skill; ++without)
                action(cube[without], cube[without + skill]);
        }
    }
}

}  // namespace

LogLinear::LogLinear(std::vector<Profile> profiles, std::vector<Profile> terms)
    : Distribution(std::move(profiles)), terms_(std::move(terms)) {
    require(terms_.size() <= 2000 &&
                std::ranges::all_of(terms_, [&](Profile term) { return term >> n_skills_ == 0; }),
            "the terms must be sets of the profiles' skills");
    ranges_.assign(terms_.size(), {-40, 0, 40});
}

void LogLinear::weigh(std::span<const double> coefficients, std::span<double> weights) const {
    std::vector<double> cube(size_t{1} << n_skills_);
    for (size_t t = 0; t < terms_.size(); ++t) cube[terms_[t]] += coefficients[t];
    for_each_edge(cube, [](double without, double& with) { with += without; });
    std::vector<double> logs(padded(profiles_.size()), -INFINITY);
    std::ranges::transform(profiles_, logs.begin(), [&](Profile profile) { return cube[profile]; });
    double total = 0;
    double shift = 0;
    kernels().exponentiate({logs.data(), 1, logs.size() / kLanes, kLanes}, &total, &shift);
    std::copy_n(logs.begin(), weights.size(), weights.begin());
}

std::vector<double> LogLinear::sum_over_supersets(std::span<const double> values) const {
    std::vector<double> cube(size_t{1} << n_skills_);
    for (size_t c = 0; c < profiles_.size(); ++c) cube[profiles_[c]] += values[c];
    for_each_edge(cube, [](double& without, double with) { without += with; });
    return cube;
}

Distribution::Quadratic LogLinear::expand(std::span<const double>, std::span<const double> counts,
                                          std::span<const double> shares) const {
    const std::vector<double> observed = sum_over_supersets(counts);
    const std::vector<double> expected = sum_over_supersets(shares);
    Quadratic quadratic;
    for (const Profile term : terms_) {
        quadratic.gradient.push_back(observed[term] - expected[term]);
        for (const Profile other : terms_)
            quadratic.information.push_back(expected[term | other] - expected[term] * expected[other]);
    }
    return quadratic;
}

void LogLinear::scores(std::span<const double>, std::span<const Profile> profiles, double* out,
                       size_t step) const {
    for (size_t c = 0; c < profiles.size(); ++c) {
        for (size_t t = 0; t < terms_.size(); ++t)
            out[c * step + t] = (profiles[c] & terms_[t]) == terms_[t] ? 1 : 0;
    }
}

}  // namespace cogdiag
