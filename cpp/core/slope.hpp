// The log-likelihood near one point, in the coordinates of the search.
//
// Most are the square roots of probabilities. The complete-data information is diagonal in those, and an EM
// step is a gradient step. Free class proportions are instead taken as they are, halved: however small one
// is, the log-likelihood is nearly quadratic in it, so it can die or come back in a step.
#pragma once

#include <span>
#include <vector>

namespace cogdiag {

using Vector = std::vector<double>;

void add_scaled(Vector& to, double scale, std::span<const double> from);

// Curvatures are per examinee of its group.
struct FreeClass {
    double proportion;
    double curvature;  // Of the log-likelihood.
    double wall;       // What the bound at zero adds: enough that Newton's step stops short of it.
};

struct Slope {
    Vector weights;   // The metric: the examinees behind each probability.
    Vector gradient;  // In that metric.
    Vector freedom;   // Near 0 where the bound holds a class, and 1 where only the data have a say.
    Vector roots;
    std::vector<FreeClass> classes;  // Their coordinates follow the roots.
    // Cells that EM's step leaves equal, as a constraint does. Only Newton's steps need them.
    std::vector<std::pair<size_t, size_t>> ties;

    // With the gradient, the fall in deviance that a Newton step promises.
    [[nodiscard]] double inner(const Vector& a, const Vector& b) const;
    // The same without those parts of a past move that the bound would now stop.
    [[nodiscard]] double free_inner(const Vector& move, const Vector& b) const;
    // What is sure to be had: from EM's step in the roots, or from one class growing alone.
    [[nodiscard]] double plain_gain() const;
};

}  // namespace cogdiag
