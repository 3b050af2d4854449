// Accelerated EM from one start.
//
// EM steps give the slope, the compass turns that into a longer step, and an M-step on the result puts it
// back within the model and its constraints. So nothing here depends on the model.
//
// A probability that reaches zero too early is very slow to come back. As in an interior-point method,
// every count therefore gets a pseudo-count, the barrier, which shrinks with the gain that remains.
//
// Passes are rough, unless what remains to be gained is too little for those to show.
#pragma once

#include <deque>
#include <vector>

#include "core/compass.hpp"
#include "core/sample.hpp"

namespace cogdiag {

// The scale of the barrier for a start that is near the optimum of a large sample.
inline constexpr double kNearBarrier = 3e-4;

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
    [[nodiscard]] bool passes_are_long() const { return source_->cost() > 1e7; }
    // The squared distance to another, in units of deviance had the profiles been observed.
    [[nodiscard]] double distance(const Ascent& other) const;

  private:
    struct Point {
        Parameters parameters;
        Vector counts;
        Vector squares;  // Of the posteriors.
        double deviance = 0;
        double error = 0;
        double penalty = 0;  // The barrier's, per pseudo-count.
    };

    Point visit(Parameters parameters, Team& team);
    [[nodiscard]] double gain_at(const Point& next) const;
    [[nodiscard]] double floor() const;
    [[nodiscard]] double held_back() const;
    [[nodiscard]] Parameters project(double length) const;
    [[nodiscard]] Vector gradient_of_data() const;
    void take_em_step();
    void accept(Point next, double length);
    void aim();

    const Structure* structure_;
    const Source* source_;
    size_t passes_ = 0;
    size_t steps_ = 0;
    double barrier_ = 0;
    Pass pass_;
    Point here_;
    Parameters after_em_;
    Slope slope_;
    Compass compass_;
    Vector direction_;
    double promised_ = 0;       // The fall in the objective that the direction promises.
    std::deque<double> gains_;  // Of the latest steps on this source.
};

}  // namespace cogdiag
