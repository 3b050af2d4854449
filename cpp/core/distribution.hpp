// Models of the profile proportions, other than the saturated one.
#pragma once

#include <span>
#include <vector>

#include "core/profile.hpp"

namespace cogdiag {

// Proportions that are a smooth function of some coefficients, each within bounds.
class Distribution {
  public:
    virtual ~Distribution() = default;

    [[nodiscard]] const std::vector<Profile>& profiles() const { return profiles_; }
    [[nodiscard]] size_t n_coefficients() const { return ranges_.size(); }

    // The M-step, by Fisher scoring. `coefficients` carries the solution from one call to the next, and
    // starts empty.
    void maximise(std::span<const double> counts, std::span<double> shares,
                  std::vector<double>& coefficients) const;

    // The derivatives of the logarithms of some profiles' weights, in rows `step` apart.
    virtual void scores(std::span<const double> coefficients, std::span<const Profile> profiles, double* out,
                        size_t step) const = 0;

  protected:
    struct Range {
        double low;
        double start;
        double high;
    };
    // The log-likelihood of some counts that sum to 1, near some coefficients.
    struct Quadratic {
        std::vector<double> gradient;
        std::vector<double> information;  // Coefficients by coefficients.
    };

    explicit Distribution(std::vector<Profile> profiles);

    std::vector<Profile> profiles_;
    size_t n_skills_;
    std::vector<Range> ranges_;

  private:
    // Numbers proportional to the shares.
    virtual void weigh(std::span<const double> coefficients, std::span<double> weights) const = 0;
    [[nodiscard]] virtual Quadratic expand(std::span<const double> coefficients,
                                           std::span<const double> counts,
                                           std::span<const double> shares) const = 0;

    // Sets the shares, and returns the log-likelihood of the counts.
    [[nodiscard]] double evaluate(std::span<const double> coefficients, std::span<const double> counts,
                                  std::span<double> shares) const;
};

class FixedShares : public Distribution {
  public:
    FixedShares(std::vector<Profile> profiles, std::vector<double> shares);
    void scores(std::span<const double>, std::span<const Profile>, double*, size_t) const override {}

  private:
    void weigh(std::span<const double> coefficients, std::span<double> weights) const override;
    [[nodiscard]] Quadratic expand(std::span<const double>, std::span<const double>,
                                   std::span<const double>) const override {
        return {};
    }

    std::vector<double> shares_;
};

// The log proportion has a coefficient for each term, a set of skills, that the profile holds in full.
class LogLinear : public Distribution {
  public:
    LogLinear(std::vector<Profile> profiles, std::vector<Profile> terms);
    void scores(std::span<const double> coefficients, std::span<const Profile> profiles, double* out,
                size_t step) const override;

  private:
    void weigh(std::span<const double> coefficients, std::span<double> weights) const override;
    [[nodiscard]] Quadratic expand(std::span<const double> coefficients, std::span<const double> counts,
                                   std::span<const double> shares) const override;
    [[nodiscard]] std::vector<double> sum_over_supersets(std::span<const double> values) const;

    std::vector<Profile> terms_;
};

// Given an ability, the skills are independent, each with a logistic curve. The coefficients are an
// intercept per skill, and then no slope (all are 1), a common one, or one per skill.
class HigherOrder : public Distribution {
  public:
    using Bounds = std::pair<double, double>;
    HigherOrder(std::vector<Profile> profiles, size_t n_slopes, std::vector<double> nodes,
                std::vector<double> node_weights, Bounds intercepts, Bounds slopes);
    void scores(std::span<const double> coefficients, std::span<const Profile> profiles, double* out,
                size_t step) const override;

  private:
    class Curves;
    void weigh(std::span<const double> coefficients, std::span<double> weights) const override;
    [[nodiscard]] Quadratic expand(std::span<const double> coefficients, std::span<const double> counts,
                                   std::span<const double> shares) const override;
    [[nodiscard]] std::vector<double> information(std::span<const double> coefficients,
                                                  std::span<const double> shares) const;
    void add_residual(size_t skill, double plain, double times_ability, double* row) const;

    size_t n_slopes_;
    std::vector<double> nodes_;
    std::vector<double> node_weights_;
};

}  // namespace cogdiag
