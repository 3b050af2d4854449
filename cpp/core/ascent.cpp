#include "core/ascent.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "core/knob.hpp"

namespace cogdiag {
namespace {

void add_scaled(std::vector<double>& to, double scale, const std::vector<double>& from) {
    for (size_t i = 0; i < to.size(); ++i) to[i] += scale * from[i];
}

}  // namespace

Ascent::Ascent(const Structure& structure, const Source& source, Parameters start, Team& team)
    : structure_(&structure), source_(&source), here_(visit(std::move(start), team)) {
    aim();
}

Ascent::Point Ascent::visit(Parameters parameters, Team& team) {
    ++passes_;
    Expectation expectation = source_->expect(parameters.probabilities, team);
    Point point{parameters, std::move(parameters), -2 * expectation.log_likelihood, {}, {}, {}};
    structure_->maximise(expectation.counts, point.after_em);
    point.roots = point.parameters.probabilities;
    point.residual = point.after_em.probabilities;
    for (size_t i = 0; i < point.roots.size(); ++i) {
        point.roots[i] = std::sqrt(point.roots[i]);
        point.residual[i] = std::sqrt(point.residual[i]) - point.roots[i];
    }
    point.weights = std::move(expectation.counts);
    for (size_t j = 0; j < structure_->items().size(); ++j) {
        double* wrong = &point.weights[structure_->offset(j)];
        const size_t n = structure_->items()[j].n_cells();
        for (size_t c = 0; c < n; ++c) wrong[c] = wrong[n + c] = wrong[c] + wrong[n + c];
    }
    const auto classes = std::span(point.weights).subspan(structure_->class_offset());
    std::ranges::fill(classes, std::reduce(classes.begin(), classes.end()));
    return point;
}

double Ascent::inner(const Vector& a, const Vector& b) const {
    const Vector& w = here_.weights;
    std::array<double, 4> sums{};
    size_t i = 0;
    for (; i + 4 <= w.size(); i += 4) {
        for (size_t lane = 0; lane < 4; ++lane) sums[lane] += w[i + lane] * a[i + lane] * b[i + lane];
    }
    for (; i < w.size(); ++i) sums[0] += w[i] * a[i] * b[i];
    return 4 * (sums[0] + sums[1] + sums[2] + sums[3]);
}

Parameters Ascent::project(const Vector& move, double length) const {
    Vector counts(move.size());
    for (size_t i = 0; i < counts.size(); ++i) {
        const double em = here_.roots[i] + here_.residual[i];
        // A probability that is sent to zero in one step would be slow to come back.
        const double root = std::max(em + length * (move[i] - here_.residual[i]), KNOB("CAP", 0.3) * em);
        counts[i] = here_.weights[i] * root * root;
    }
    Parameters parameters = here_.after_em;
    structure_->maximise(counts, parameters);
    return parameters;
}

// The two-loop recursion, in the present metric.
void Ascent::aim() {
    direction_ = here_.residual;
    Vector curvatures(secants_.size());
    Vector shares(secants_.size());
    double scale = 0;
    for (size_t s = secants_.size(); s-- > 0;) {
        const auto& [move, bend] = secants_[s];
        curvatures[s] = inner(move, bend);
        if (!(curvatures[s] > KNOB("ANGLE", 1e-3) * std::sqrt(inner(move, move) * inner(bend, bend)))) {
            curvatures[s] = 0;
            continue;
        }
        if (scale == 0) scale = std::clamp(curvatures[s] / inner(bend, bend), 1.0, KNOB("GMAX", 100));
        shares[s] = inner(move, direction_) / curvatures[s];
        add_scaled(direction_, -shares[s], bend);
    }
    if (scale > 0)
        for (double& d : direction_) d *= scale;
    for (size_t s = 0; s < secants_.size(); ++s) {
        if (curvatures[s] == 0) continue;
        const auto& [move, bend] = secants_[s];
        add_scaled(direction_, shares[s] - inner(bend, direction_) / curvatures[s], move);
    }
    promised_ = inner(here_.residual, direction_);
    hidden_ = 0;
    const double n = here_.weights.back();
    for (size_t i = structure_->class_offset(); i < direction_.size(); ++i) {
        const double growth = here_.after_em.probabilities[i] / here_.parameters.probabilities[i] - 1;
        if (growth > 0 && here_.parameters.probabilities[i] < KNOB("REV", 0.1) * growth)
            hidden_ = std::max(hidden_, KNOB("REV", 0.1) * n * growth * growth);
    }
}

void Ascent::accept(Point next) {
    Secant secant{next.roots, here_.residual};
    add_scaled(secant.move, -1, here_.roots);
    add_scaled(secant.bend, -1, next.residual);
    gains_.push_back(here_.deviance - next.deviance);
    if (gains_.size() > 8) gains_.pop_front();
    here_ = std::move(next);
    reach_ = inner(secant.move, secant.bend) > 0 ? 1 : std::min(reach_ * KNOB("REACH", 2), 64.0);
    if (passes_ > KNOB("WARM", 3)) secants_.push_back(std::move(secant));
    if (secants_.size() > KNOB("MEM", 12)) secants_.pop_front();
    aim();
}

bool Ascent::revive(Team& team) {
    Vector move = here_.residual;
    const double n = here_.weights.back();
    for (size_t i = structure_->class_offset(); i < move.size(); ++i) {
        const double growth = here_.after_em.probabilities[i] / here_.parameters.probabilities[i] - 1;
        if (growth > 0 && KNOB("REV", 0.1) * n * growth * growth > 0.1 * hidden_)
            move[i] = std::max(move[i], std::sqrt(KNOB("REV", 0.1) * std::min(growth, 1.0)) - here_.roots[i]);
    }
    for (double length = 1; length > 0.01; length /= 4) {
        Point next = visit(project(move, length), team);
        if (KNOB("TRACE", 0)) std::printf("   revive %g %g\n", length, here_.deviance - next.deviance);
        if (next.deviance < here_.deviance) {
            accept(std::move(next));
            return true;
        }
    }
    return false;
}

void Ascent::step(Team& team) {
    if (KNOB("TRACE", 0))
        std::printf("n=%zu pass %zu dev %.5f promised %.3g hidden %.3g em %.3g rem %.3g\n", source_->n_rows(),
                    passes_, here_.deviance, promised_, hidden_, inner(here_.residual, here_.residual),
                    remaining());
    if (hidden_ > KNOB("REVAT", 100) * promised_ && hidden_ > 1e-3 && passes_ % 8 == 0 && revive(team))
        return;
    double length = 1;
    Vector direction = direction_;
    for (double& d : direction) d *= reach_;
    for (int trial = 0; trial < KNOB("TRIALS", 2) && !secants_.empty();
         ++trial, length *= KNOB("BACK", 0.25)) {
        Point next = visit(project(direction, length), team);
        if (next.deviance <= here_.deviance) return accept(std::move(next));
    }
    if (KNOB("CLEAR", 1)) secants_.clear();
    accept(visit(here_.after_em, team));
}

void Ascent::move_to(const Source& source, Team& team) {
    // A small sample drives rare cells and classes to a bound, so they are pulled back in.
    Vector counts = here_.weights;
    for (size_t i = 0; i < counts.size(); ++i)
        counts[i] = counts[i] * here_.after_em.probabilities[i] + KNOB("PULL", 0.5);
    structure_->maximise(counts, here_.after_em);
    source_ = &source;
    passes_ = KNOB("WARM", 3);
    here_ = visit(here_.after_em, team);
    gains_.clear();
    if (KNOB("FORGET", 0)) secants_.clear();
    reach_ = 1;
    aim();
}

double Ascent::remaining() const {
    const size_t window = std::min<size_t>(gains_.size(), 1 + passes_ / KNOB("WIN", 12));
    if (window == 0) return INFINITY;
    return std::max({promised_, KNOB("HID", 0.1) * hidden_,
                     KNOB("GW", 0.5) * std::reduce(gains_.end() - window, gains_.end())});
}

double Ascent::distance(const Ascent& other) const {
    Vector gap = here_.roots;
    add_scaled(gap, -1, other.here_.roots);
    return inner(gap, gap);
}

}  // namespace cogdiag
