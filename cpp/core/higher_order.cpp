#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/buffer.hpp"
#include "core/dispatch.hpp"
#include "core/distribution.hpp"
#include "core/require.hpp"

namespace cogdiag {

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
        const double* low = &low_[(profile & ((size_t{1} << half_) - 1)) * width_];
        const double* high = &high_[(profile >> half_) * width_];
        for (size_t q = 0; q < by_node.size(); ++q) by_node[q] = low[q] * high[q];
        return std::reduce(by_node.begin(), by_node.end());
    }

  private:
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
    std::vector<double> by_node(n_nodes *
                                width);  // The curves, the curves times the ability, and the ability.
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
        std::fill_n(row + n_skills_, n_slopes_, 0.0);
        for (size_t k = 0; k < n_skills_; ++k) {
            const double mastered = (profiles[c] >> k) & 1;
            row[k] = mastered - sum[k] * scale;
            if (n_slopes_ > 0)
                row[n_skills_ + (n_slopes_ == 1 ? 0 : k)] +=
                    (mastered * sum[2 * n_skills_] - sum[n_skills_ + k]) * scale;
        }
    }
}

}  // namespace cogdiag
