// Accelerated EM from one start.
//
// An EM step is a gradient step in the metric of the complete-data information, which is diagonal in the
// square roots of the probabilities. L-BFGS learns from those steps how far to go, and an M-step on the
// result puts it back within the model and its constraints. So nothing here depends on the model.
//
// A probability that reaches zero too early is very slow to come back. As in an interior-point method,
// every count therefore gets a pseudo-count, the barrier, which shrinks with the gain that remains.
//
// Passes are rough, unless what remains to be gained is too little for those to show.
#pragma once

#include <deque>
#include <vector>

#include "core/sample.hpp"

namespace cogdiag {

// The scale of the barrier for a start that is near the optimum of a large sample.
inline constexpr double kNearBarrier = 3e-4;

// A root of the inverse of one examinee's information: each vector is a move in the layout.
using Axes = std::span<const std::vector<double>>;

class Ascent {
  public:
    // `barrier` scales the usual first one. Without one, every pass is exact and no step loses.
    // With `axes`, known from like examinees, the first steps are Newton's.
    Ascent(const Structure& structure, const Source& source, Parameters start, double barrier, Team& team,
           Axes axes = {});

    // Goes on with more examinees, keeping what has been learnt of the curvature.
    void move_to(const Source& source, Team& team);

    void step(Team& team);
    // Makes the deviance exact.
    void settle(Team& team);

    [[nodiscard]] const std::vector<double>& probabilities() const { return here_.parameters.probabilities; }
    // Where the next step would try first.
    [[nodiscard]] std::vector<double> next() const { return project(1).probabilities; }
    // With a prior, this includes its penalty.
    [[nodiscard]] double deviance() const { return here_.deviance; }
    // A bound on its rounding error; 0 after an exact pass.
    [[nodiscard]] double error() const { return here_.error; }
    // An estimate of how far the deviance has still to fall.
    [[nodiscard]] double remaining() const;
    // Over the present source.
    [[nodiscard]] size_t passes() const { return passes_; }
    // Whether one pass is long enough to keep all threads busy.
    [[nodiscard]] bool passes_are_shared() const { return source_->cost() > 1e7; }
    // The squared distance to another, in units of deviance had the profiles been observed.
    [[nodiscard]] double distance(const Ascent& other) const;

  private:
    using Vector = std::vector<double>;

    struct Point {
        Parameters parameters;
        Vector counts;
        Vector squares;  // Of the posteriors.
        double deviance = 0;
        double error = 0;
        double penalty = 0;  // The barrier's, per pseudo-count.
        Vector roots;        // Of the probabilities.
    };
    struct Secant {
        Vector move;
        Vector bend;    // The fall in the residual over the move.
        double weight;  // Makes long and short moves count alike.
    };

    // Newton's step for one class alone, if it is upward.
    struct Growth {
        double share = 0;  // Of its present size.
        double gain = 0;
    };

    Point visit(Parameters parameters, Team& team);
    [[nodiscard]] double gain_at(const Point& next) const;
    [[nodiscard]] double floor() const;
    [[nodiscard]] double inner(const Vector& a, const Vector& b) const;
    [[nodiscard]] double held_back() const;
    [[nodiscard]] Growth growth(size_t i) const;
    [[nodiscard]] Parameters project(double length) const;
    [[nodiscard]] Vector stretch() const;
    [[nodiscard]] Vector along_axes(Vector step) const;
    void take_em_step();
    void accept(Point next, double length);
    void aim();

    const Structure* structure_;
    const Source* source_;
    Axes axes_;
    size_t passes_ = 0;
    size_t steps_ = 0;
    double barrier_ = 0;
    Pass pass_;
    Point here_;
    Parameters after_em_;
    Vector residual_;  // The EM step in the roots.
    Vector weights_;   // The metric: the examinees behind each probability.
    std::deque<Secant> secants_;
    Vector direction_;
    double promised_ = 0;  // The fall in the objective that the direction promises.
    double revival_ = 0;  // The most that one class would gain by growing. In a tiny root, that hardly shows.
    std::deque<double> gains_;  // Of the latest steps on this source.
};

}  // namespace cogdiag
