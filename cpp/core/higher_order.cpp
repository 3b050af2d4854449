#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/buffer.hpp"
#include "core/dispatch.hpp"
#include "core/distribution.hpp"
#include "core/require.hpp"

namespace cogdiag {
namespace {

constexpr size_t kMostProfiles = 4096;  // Behind an information matrix, which only guides the steps.

// A stratified sample of a long list, by the shares. Steps of the golden ratio fall in with no skill's
// period.
std::pair<std::vector<Profile>, std::vector<double>> thinned(const std::vector<Profile>& profiles,
                                                             std::span<const double> shares) {
    if (profiles.size() <= kMostProfiles) return {profiles, {shares.begin(), shares.end()}};
    std::vector<Profile> kept;
    double passed = 0;
    double next = 0;
    for (size_t c = 0; c < profiles.size(); ++c) {
        for (passed += shares[c] * kMostProfiles; next < passed;) {
            kept.push_back(profiles[c]);
            const auto drawn = static_cast<double>(kept.size());
            next = drawn + std::fmod(drawn * std::numbers::phi, 1.0);
        }
    }
    return {kept, std::vector(kept.size(), 1 / static_cast<double>(kept.size()))};
}

}  // namespace

// The joint chance of a profile and each node, as the product of rows from tables for its two halves.
class HigherOrder::Curves {
  public:
    Curves(const HigherOrder& model, std::span<const double> coefficients)
        : width_(padded(model.nodes_.size())),
          half_(model.n_skills_ / 2),
          mastery_(model.n_skills_ * width_),
          low_(width_ << half_),
          high_(width_ << (model.n_skills_ - half_), 1.0) {
        std::ranges::copy(model.node_weights_, low_.begin());
        std::vector<double> states(2 * width_);
        for (size_t k = 0; k < model.n_skills_; ++k) {
            const double slope =
                model.n_slopes_ == 0 ? 1 : coefficients[model.n_skills_ + k % model.n_slopes_];
            for (size_t q = 0; q < model.nodes_.size(); ++q) {
                const double odds = std::exp(slope * model.nodes_[q] + coefficients[k]);
                states[q] = 1 / (1 + odds);
                states[width_ + q] = mastery_[k * width_ + q] = odds / (1 + odds);
            }
            kernels().doubles.extend((k < half_ ? low_ : high_).data(),
                                     size_t{1} << (k < half_ ? k : k - half_), width_, states.data(), 2,
                                     false);
        }
    }

    [[nodiscard]] double mastery(size_t skill, size_t node) const { return mastery_[skill * width_ + node]; }

    // Returns their sum.
    [[nodiscard]] double joint(Profile profile, std::span<double> by_node) const {
        const double* low = &low_[low_row(profile)];
        const double* high = &high_[high_row(profile)];
        for (size_t q = 0; q < by_node.size(); ++q) by_node[q] = low[q] * high[q];
        return std::reduce(by_node.begin(), by_node.end());
    }

    // Skills by nodes, and a last row for everyone: the `weights` of the profiles that have the skill, each
    // spread over the nodes by its posterior.
    [[nodiscard]] std::vector<double> spread(std::span<const Profile> profiles,
                                             std::span<const double> weights, size_t n_nodes) const {
        std::vector<double> low(low_.size());
        std::vector<double> high(high_.size());
        std::vector<double> by_node(n_nodes);
        for (size_t c = 0; c < profiles.size(); ++c) {
            const double scale = weights[c] / (joint(profiles[c], by_node) + 1e-300);
            for (double* row : {&low[low_row(profiles[c])], &high[high_row(profiles[c])]}) {
                for (size_t q = 0; q < n_nodes; ++q) row[q] += scale * by_node[q];
            }
        }
        const size_t n_skills = mastery_.size() / width_;
        std::vector<double> sums((n_skills + 1) * n_nodes);
        for (size_t k = 0; k <= n_skills; ++k) {
            const std::vector<double>& half = k < half_ ? low : high;
            const size_t bit = k == n_skills ? 0 : size_t{1} << (k < half_ ? k : k - half_);
            for (size_t row = 0; row * width_ < half.size(); ++row) {
                for (size_t q = 0; q < n_nodes && (row & bit) == bit; ++q)
                    sums[k * n_nodes + q] += half[row * width_ + q];
            }
        }
        return sums;
    }

  private:
    [[nodiscard]] size_t low_row(Profile profile) const {
        return (profile & ((size_t{1} << half_) - 1)) * width_;
    }
    [[nodiscard]] size_t high_row(Profile profile) const { return (profile >> half_) * width_; }

    size_t width_;
    size_t half_;
    std::vector<double> mastery_;
    std::vector<double> low_;
    std::vector<double> high_;
};

HigherOrder::HigherOrder(std::vector<Profile> profiles, size_t n_slopes, std::vector<double> nodes,
                         std::vector<double> node_weights, Bounds intercepts, Bounds slopes)
    : Distribution(std::move(profiles)),
      n_slopes_(n_slopes),
      nodes_(std::move(nodes)),
      node_weights_(std::move(node_weights)) {
    require(n_slopes <= 1 || n_slopes == n_skills_, "expected no slope, one, or one per skill");
    require(!nodes_.empty() && nodes_.size() == node_weights_.size() && are_probabilities(node_weights_),
            "expected a weight per node");
    require(intercepts.first <= intercepts.second && slopes.first <= slopes.second,
            "expected bounds in order");
    ranges_.assign(n_skills_, {intercepts.first, std::clamp(0.0, intercepts.first, intercepts.second),
                               intercepts.second});
    ranges_.insert(ranges_.end(), n_slopes,
                   {slopes.first, std::clamp(1.0, slopes.first, slopes.second), slopes.second});
}

void HigherOrder::weigh(std::span<const double> coefficients, std::span<double> weights) const {
    const Curves curves(*this, coefficients);
    std::vector<double> by_node(nodes_.size());
    for (size_t c = 0; c < profiles_.size(); ++c) weights[c] = curves.joint(profiles_[c], by_node);
}

// A score is a skill's residual (times the ability, for a slope), averaged over the posterior of the ability.
void HigherOrder::scores(std::span<const double> coefficients, std::span<const Profile> profiles, double* out,
                         size_t step) const {
    const Curves curves(*this, coefficients);
    const size_t n_nodes = nodes_.size();
    const size_t width = padded(2 * n_skills_ + 1);
    // The curves, the curves times the ability, and the ability.
    std::vector<double> by_node(n_nodes * width);
    for (size_t q = 0; q < n_nodes; ++q) {
        for (size_t k = 0; k < n_skills_; ++k) {
            by_node[q * width + k] = curves.mastery(k, q);
            by_node[q * width + n_skills_ + k] = curves.mastery(k, q) * nodes_[q];
        }
        by_node[q * width + 2 * n_skills_] = nodes_[q];
    }
    std::vector<double> joint(profiles.size() * n_nodes);
    std::vector<double> totals(profiles.size());
    for (size_t c = 0; c < profiles.size(); ++c)
        totals[c] = curves.joint(profiles[c], std::span(joint).subspan(c * n_nodes, n_nodes));
    std::vector<double> sums(profiles.size() * width);
    kernels().add_product(sums.data(), width, {joint.data(), n_nodes, 1}, by_node.data(), width,
                          profiles.size(), width, n_nodes);
    for (size_t c = 0; c < profiles.size(); ++c) {
        const double* sum = &sums[c * width];
        const double scale = 1 / (totals[c] + 1e-300);
        double* row = out + c * step;
        std::fill_n(row, n_coefficients(), 0.0);
        for (size_t k = 0; k < n_skills_; ++k) {
            const double mastered = (profiles[c] >> k) & 1;
            add_residual(k, mastered - sum[k] * scale,
                         (mastered * sum[2 * n_skills_] - sum[n_skills_ + k]) * scale, row);
        }
    }
}

void HigherOrder::add_residual(size_t skill, double plain, double times_ability, double* row) const {
    row[skill] += plain;
    if (n_slopes_ > 0) row[n_skills_ + skill % n_slopes_] += times_ability;
}

Distribution::Quadratic HigherOrder::expand(std::span<const double> coefficients,
                                            std::span<const double> counts,
                                            std::span<const double> shares) const {
    const Curves curves(*this, coefficients);
    const size_t n_nodes = nodes_.size();
    std::vector<double> excess(counts.size());
    std::ranges::transform(counts, shares, excess.begin(), std::minus{});
    const std::vector<double> masters = curves.spread(profiles_, excess, n_nodes);
    std::vector<double> gradient(n_coefficients());
    for (size_t k = 0; k < n_skills_; ++k) {
        for (size_t q = 0; q < n_nodes; ++q) {
            const double residual =
                masters[k * n_nodes + q] - masters[n_skills_ * n_nodes + q] * curves.mastery(k, q);
            add_residual(k, residual, residual * nodes_[q], gradient.data());
        }
    }
    return {std::move(gradient), information(coefficients, shares)};
}

// The covariance of the scores.
std::vector<double> HigherOrder::information(std::span<const double> coefficients,
                                             std::span<const double> shares) const {
    const auto [kept, masses] = thinned(profiles_, shares);
    const size_t n = n_coefficients();
    const size_t step = padded(n);
    std::vector<double> rows(kept.size() * step);
    std::vector<double> means(step);
    scores(coefficients, kept, rows.data(), step);
    kernels().add_product(means.data(), step, {masses.data(), 0, 1}, rows.data(), step, 1, step, kept.size());
    for (size_t c = 0; c < kept.size(); ++c) {
        const double root = std::sqrt(masses[c]);
        for (size_t i = 0; i < n; ++i) rows[c * step + i] = (rows[c * step + i] - means[i]) * root;
    }
    std::vector<double> products(n * step);
    kernels().add_product(products.data(), step, {rows.data(), 1, step}, rows.data(), step, n, step,
                          kept.size());
    std::vector<double> matrix(n * n);
    for (size_t i = 0; i < n; ++i) std::copy_n(&products[i * step], n, &matrix[i * n]);
    return matrix;
}

}  // namespace cogdiag
