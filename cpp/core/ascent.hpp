// Accelerated EM from one start.
//
// An EM step is a gradient step in the metric of the complete-data information, which is diagonal in the
// square roots of the probabilities. L-BFGS learns from those steps how far to go, and an M-step on the
// result puts it back within the model and its constraints. So nothing here depends on the model.
#pragma once

#include <deque>
#include <vector>

#include "core/sample.hpp"

namespace cogdiag {

class Ascent {
  public:
    Ascent(const Structure& structure, const Source& source, Parameters start, Team& team);

    // Goes on with more examinees, keeping what has been learnt of the curvature.
    void move_to(const Source& source, Team& team);

    // Never lowers the likelihood.
    void step(Team& team);

    [[nodiscard]] const std::vector<double>& probabilities() const { return here_.parameters.probabilities; }
    [[nodiscard]] double deviance() const { return here_.deviance; }
    // An estimate of how far the deviance has still to fall.
    [[nodiscard]] double remaining() const;
    [[nodiscard]] size_t passes() const { return passes_; }
    // The squared distance to another, in units of deviance had the profiles been observed.
    [[nodiscard]] double distance(const Ascent& other) const;

  private:
    using Vector = std::vector<double>;

    struct Point {
        Parameters parameters;
        Parameters after_em;
        double deviance = 0;
        Vector roots;     // Of the probabilities.
        Vector residual;  // The EM step in the roots.
        Vector weights;   // The metric: the examinees behind each probability.
    };
    struct Secant {
        Vector move;
        Vector bend;  // The fall in the residual over the move.
    };

    Point visit(Parameters parameters, Team& team);
    [[nodiscard]] Parameters project(const Vector& move, double length) const;
    [[nodiscard]] double inner(const Vector& a, const Vector& b) const;
    void accept(Point next);
    void aim();
    bool revive(Team& team);

    const Structure* structure_;
    const Source* source_;
    size_t passes_ = 0;
    Point here_;
    std::deque<Secant> secants_;
    Vector direction_;
    double promised_ = 0;       // The fall in deviance that the direction promises.
    double hidden_ = 0;         // What classes that have all but died could add.
    std::deque<double> gains_;  // Of the latest steps on this source.
    double reach_ = 1;
};

}  // namespace cogdiag
