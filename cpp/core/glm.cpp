// Newton's method with an active set. Every step stays feasible, and the likelihood is concave under
// all three links, so the point where no constraint is worth leaving is the exact optimum.
#include "core/glm.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/linear.hpp"

namespace cogdiag {
namespace {

using Values = std::span<double>;

// As shares of the item's count.
constexpr double kPseudoCount = 1e-13;  // Keeps the likelihood strictly concave when cells are empty.
constexpr double kNegligibleGain = 1e-17;
constexpr double kNegligiblePull = 1e-10;

double invert_link(Link link, double eta) {
    if (link == Link::kIdentity) return eta;
    return link == Link::kLog ? std::exp(eta) : 1 / (1 + std::exp(-eta));
}

class Solver {
  public:
    Solver(const Glm& glm, std::span<const double> right, std::span<const double> wrong, Values beta,
           Values p)
        : glm_(glm),
          n_(beta.size()),
          cells_(p.size()),
          beta_(beta),
          p_(p),
          store_(7 * cells_ + n_ * (3 * n_ + 3 + cells_)) {
        double* next = store_.data();
        const auto take = [&](size_t size) { return std::exchange(next, next + size); };
        for (double** part : {&right_, &wrong_, &eta_, &slope_, &curvature_, &change_, &scaled_})
            *part = take(cells_);
        for (double** part : {&basis_, &triangle_, &hessian_}) *part = take(n_ * n_);
        for (double** part : {&step_, &reduced_, &gradient_}) *part = take(n_);
        free_design_ = take(n_ * cells_);
        const double seen = std::reduce(right.begin(), right.end()) + std::reduce(wrong.begin(), wrong.end());
        const double share = seen > 0 ? 1 / seen : 0;
        for (size_t c = 0; c < cells_; ++c) {
            right_[c] = right[c] * share + kPseudoCount;
            wrong_[c] = wrong[c] * share + kPseudoCount;
            eta_[c] = dot(&glm.design[c * n_], beta.data(), n_);
        }
    }

    void solve() {
        differentiate(0);
        factor_active();
        for (size_t iteration = 0; iteration < 100 + 20 * n_; ++iteration) {
            const double gain = newton_step();
            if (gain > kNegligibleGain) {
                advance(gain);
            } else if (!release()) {
                return;
            }
        }
    }

  private:
    [[nodiscard]] const double* constraint(size_t i) const { return &glm_.constraints[i * n_]; }

    // Takes derivatives in each cell's linear predictor, this far along the step. Returns the slope there.
    double differentiate(double length) {
        for (size_t c = 0; c < cells_; ++c) {
            const double p = p_[c] = invert_link(glm_.link, eta_[c] + length * change_[c]);
            const double q = 1 - p;
            if (glm_.link == Link::kIdentity) {
                slope_[c] = right_[c] / p - wrong_[c] / q;
                curvature_[c] = right_[c] / (p * p) + wrong_[c] / (q * q);
            } else if (glm_.link == Link::kLogit) {
                slope_[c] = right_[c] * q - wrong_[c] * p;
                curvature_[c] = (right_[c] + wrong_[c]) * p * q;
            } else {
                slope_[c] = right_[c] - wrong_[c] * p / q;
                curvature_[c] = wrong_[c] * p / (q * q);
            }
        }
        return dot(slope_, change_, cells_);
    }

    // Householder QR of the active constraints. The later rows of basis_ span the moves that keep them.
    void factor_active() {
        std::fill_n(basis_, n_ * n_, 0.0);
        for (size_t i = 0; i < n_; ++i) basis_[i * n_ + i] = 1;
        for (size_t a = 0; a < active_.size(); ++a) {
            double* column = triangle_ + a * n_;
            for (size_t i = 0; i < n_; ++i) column[i] = dot(basis_ + i * n_, constraint(active_[a]), n_);
            const double norm = std::copysign(std::sqrt(dot(column + a, column + a, n_ - a)), column[a]);
            column[a] += norm;
            for (size_t j = 0; j < n_; ++j) {
                double along = 0;
                for (size_t i = a; i < n_; ++i) along += column[i] * basis_[i * n_ + j];
                along /= norm * column[a];
                for (size_t i = a; i < n_; ++i) basis_[i * n_ + j] -= along * column[i];
            }
            column[a] = -norm;
        }
        for (size_t i = active_.size(); i < n_; ++i) {
            for (size_t c = 0; c < cells_; ++c) {
                free_design_[(i - active_.size()) * cells_ + c] =
                    dot(&glm_.design[c * n_], basis_ + i * n_, n_);
            }
        }
    }

    // The Newton step that keeps the active constraints. Returns the slope along it.
    double newton_step() {
        const size_t n_free = n_ - active_.size();
        for (size_t i = 0; i < n_free; ++i) {
            const double* column = free_design_ + i * cells_;
            reduced_[i] = dot(column, slope_, cells_);
            for (size_t c = 0; c < cells_; ++c) scaled_[c] = column[c] * curvature_[c];
            for (size_t j = 0; j <= i; ++j)
                hessian_[i * n_free + j] = dot(scaled_, free_design_ + j * cells_, cells_);
        }
        solve_positive(hessian_, reduced_, n_free);
        std::fill_n(step_, n_, 0.0);
        for (size_t i = 0; i < n_free; ++i) {
            for (size_t j = 0; j < n_; ++j) step_[j] += reduced_[i] * basis_[(active_.size() + i) * n_ + j];
        }
        for (size_t c = 0; c < cells_; ++c) change_[c] = dot(&glm_.design[c * n_], step_, n_);
        return dot(slope_, change_, cells_);
    }

    // Moves along the step, up to the first constraint in the way, which then becomes active.
    void advance(double initial_slope) {
        double length = 1;
        size_t blocker = glm_.limits.size();
        const double parallel = 1e-11 * std::sqrt(dot(step_, step_, n_));
        for (size_t i = 0; i < glm_.limits.size(); ++i) {
            const double approach = -dot(constraint(i), step_, n_);
            if (approach <= parallel) continue;
            const double slack = std::max(0.0, dot(constraint(i), beta_.data(), n_) - glm_.limits[i]);
            if (slack < length * approach) {
                length = slack / approach;
                blocker = i;
            }
        }
        // A slope that has turned well below zero means that the step overshot.
        for (int halvings = 0; length > 0 && differentiate(length) < -0.3 * initial_slope && halvings < 60;
             ++halvings) {
            length /= 2;
            blocker = glm_.limits.size();
        }
        for (size_t j = 0; j < n_; ++j) beta_[j] += length * step_[j];
        for (size_t c = 0; c < cells_; ++c) eta_[c] += length * change_[c];
        if (blocker == glm_.limits.size()) return;
        if (active_.size() < n_) active_.push_back(blocker);
        factor_active();
    }

    // Drops the active constraint with the most negative Lagrange multiplier, if there is one.
    bool release() {
        if (active_.empty()) return false;
        std::fill_n(gradient_, n_, 0.0);
        for (size_t c = 0; c < cells_; ++c) {
            for (size_t j = 0; j < n_; ++j) gradient_[j] += slope_[c] * glm_.design[c * n_ + j];
        }
        double* pull = reduced_;
        for (size_t a = active_.size(); a-- > 0;) {
            pull[a] = dot(basis_ + a * n_, gradient_, n_);
            for (size_t b = a + 1; b < active_.size(); ++b) pull[a] -= triangle_[b * n_ + a] * pull[b];
            pull[a] /= triangle_[a * n_ + a];
        }
        const double* strongest = std::max_element(pull, pull + active_.size());
        if (!(*strongest > kNegligiblePull)) return false;
        active_.erase(active_.begin() + (strongest - pull));
        factor_active();
        return true;
    }

    const Glm& glm_;
    size_t n_;
    size_t cells_;
    Values beta_;
    Values p_;
    std::vector<size_t> active_;
    std::vector<double> store_;  // One allocation for all of the below: this runs thousands of times a fit.
    double *right_{}, *wrong_{}, *eta_{}, *slope_{}, *curvature_{}, *change_{}, *scaled_{};  // By cell.
    double *step_{}, *reduced_{}, *gradient_{};  // By coefficient.
    double *basis_{}, *triangle_{}, *hessian_{}, *free_design_{};
};

}  // namespace

double apply_link(Link link, double probability) {
    if (link == Link::kIdentity) return probability;
    return std::log(link == Link::kLog ? probability : probability / (1 - probability));
}

void fit_glm(const Glm& glm, std::span<const double> right, std::span<const double> wrong,
             std::vector<double>& coefficients, std::span<double> probabilities) {
    Solver(glm, right, wrong, coefficients, probabilities).solve();
}

}  // namespace cogdiag
