#include "core/ascent.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/buffer.hpp"
#include "core/dispatch.hpp"
#include "core/require.hpp"

namespace cogdiag {
namespace {

constexpr size_t kPlainSteps = 2;  // Curvature seen so far from the optimum would mislead.
constexpr size_t kGuidedPasses = 8;
constexpr int kTrials = 3;
// No step takes a root, or a free proportion, below this share of where EM would put it.
constexpr double kLeastRoot = 0.6;
constexpr double kLeastProportion = 0.2;
// The barrier is lowered when the gain promised under it is this small beside what it holds back.
constexpr double kBarrierPatience = 0.03;
constexpr double kBarrierFall = 0.3;
// Per examinee, bounds on the error of a rough pass: in its deviance, and in the gain that its counts
// promise.
constexpr double kRoughError = 2e-6;
constexpr double kRoughFloor = 1e-11;

double first_barrier(const Structure& structure, const Source& source) {
    return std::min(0.3, 0.02 * static_cast<double>(source.n_rows()) /
                             static_cast<double>(structure.size() - structure.class_offset()));
}

}  // namespace

Ascent::Ascent(const Structure& structure, const Source& source, Parameters start, double barrier, Team& team,
               Axes axes)
    : structure_(&structure),
      source_(&source),
      barrier_(barrier * first_barrier(structure, source)),
      pass_(barrier > 0 ? Pass::kRough : Pass::kExact),
      here_(visit(std::move(start), team)),
      after_em_(here_.parameters),
      compass_(structure.class_offset(), axes, source.n_rows()) {
    take_em_step();
    aim();
}

Ascent::Point Ascent::visit(Parameters parameters, Team& team) {
    ++passes_;
    Expectation expectation = source_->expect(parameters.probabilities, pass_, team);
    require(expectation.counts.size() == structure_->n_sums(), "the source has another structure");
    Vector squares(expectation.counts.begin() + std::ssize(parameters.probabilities),
                   expectation.counts.end());
    expectation.counts.resize(structure_->size());
    Vector logs = parameters.probabilities;
    logs.resize(padded(logs.size()), 1.0);
    kernels().logarithm(logs.data(), logs.data(), logs.size());
    std::ranges::transform(structure_->prior(), expectation.counts, expectation.counts.begin(), std::plus{});
    const double deviance =
        -2 * expectation.log_likelihood + structure_->prior_penalty(parameters.probabilities);
    return {std::move(parameters),
            std::move(expectation.counts),
            std::move(squares),
            deviance,
            pass_ == Pass::kRough ? kRoughError * static_cast<double>(source_->n_rows()) : 0,
            -2 * std::reduce(logs.begin(), logs.end())};
}

// The fall in the objective. Where rounding would hide it, it comes from the slopes at both ends instead.
double Ascent::gain_at(const Point& next) const {
    double gain = here_.deviance - next.deviance;
    if (std::abs(gain) < here_.error + next.error) {
        const Vector& from = probabilities();
        const Vector& to = next.parameters.probabilities;
        gain = 0;
        for (size_t i = 0; i < from.size(); ++i)
            gain += (here_.counts[i] / from[i] + next.counts[i] / to[i]) * (to[i] - from[i]);
    }
    return gain + barrier_ * (here_.penalty - next.penalty);
}

double Ascent::floor() const {
    return pass_ == Pass::kRough ? kRoughFloor * static_cast<double>(source_->n_rows()) : 0;
}

void Ascent::take_em_step() {
    auto& [weights, gradient, freedom, roots, classes, ties] = slope_;
    weights = here_.counts;
    for (double& count : weights) count += barrier_;
    structure_->maximise(weights, after_em_);
    if (compass_.has_axes()) ties = structure_->ties(after_em_.probabilities);
    for (size_t b = 0; b < structure_->blocks().size(); ++b) {
        double* wrong = &weights[structure_->offset(b)];
        const size_t n = structure_->blocks()[b].n_cells();
        for (size_t c = 0; c < n; ++c) wrong[c] = wrong[n + c] = wrong[c] + wrong[n + c];
    }
    for (size_t group = 0; group < structure_->n_groups(); ++group) {
        const auto own =
            std::span(weights).subspan(structure_->class_offset(group), structure_->classes().size());
        std::ranges::fill(own, std::reduce(own.begin(), own.end(), 1e-100));
    }

    roots.resize(structure_->has_free_proportions() ? structure_->class_offset() : weights.size());
    classes.resize(weights.size() - roots.size());
    gradient.resize(weights.size());
    freedom.resize(weights.size(), 1.0);
    for (size_t i = 0; i < roots.size(); ++i) {
        roots[i] = std::sqrt(probabilities()[i]);
        gradient[i] = std::sqrt(after_em_.probabilities[i]) - roots[i];
    }
    for (size_t c = 0, i = roots.size(); c < classes.size(); ++c, ++i) {
        const double proportion = probabilities()[i];
        const double expected = weights[i] * proportion;
        const double squares = std::max(here_.squares[c], 1e-30);
        const double wall = std::max(barrier_, expected - here_.counts[i]);
        classes[c] = {proportion, squares / (expected * proportion), wall / (expected * proportion)};
        gradient[i] = (after_em_.probabilities[i] / proportion - 1) / 2;
        freedom[i] = squares / (squares + wall);
    }
}

// The barrier's curvature is in the walls, and must not be learnt again.
Vector Ascent::gradient_of_data() const {
    Vector gradient = slope_.gradient;
    for (size_t i = slope_.roots.size(); i < gradient.size(); ++i)
        gradient[i] -= barrier_ / (2 * slope_.weights[i] * probabilities()[i]);
    return gradient;
}

// The barrier costs about two pseudo-counts of deviance for each probability that it keeps off zero.
double Ascent::held_back() const {
    double held = 0;
    for (const double count : here_.counts) held += barrier_ / (barrier_ + count / 30 + 1e-300);
    return 2 * barrier_ * held;
}

// A length of 0 gives EM's step, and 1 the direction.
Parameters Ascent::project(double length) const {
    Vector counts = slope_.weights;
    for (size_t i = 0; i < slope_.roots.size(); ++i) {
        const double em = slope_.roots[i] + slope_.gradient[i];
        const double root = std::max(em + length * (direction_[i] - slope_.gradient[i]), kLeastRoot * em);
        counts[i] *= root * root;
    }
    for (size_t i = slope_.roots.size(); i < counts.size(); ++i) {
        const double em = after_em_.probabilities[i];
        counts[i] *=
            std::max(em + length * (probabilities()[i] + 2 * direction_[i] - em), kLeastProportion * em);
    }
    Parameters parameters = after_em_;
    structure_->maximise(counts, parameters);
    return parameters;
}

void Ascent::aim() {
    direction_ = compass_.direction(slope_);
    promised_ = slope_.inner(slope_.gradient, direction_);
    // Axes that promise less than a simpler step, or that should have arrived by now, do not suit these
    // examinees.
    if (compass_.has_axes() && (promised_ < slope_.plain_gain() / 2 || passes_ > kGuidedPasses)) {
        compass_.drop_axes();
        aim();
    }
}

void Ascent::accept(Point next, double length) {
    gains_.push_back(gain_at(next));
    if (gains_.size() > 8) gains_.pop_front();
    Vector move = next.parameters.probabilities;
    Vector foreseen = slope_.gradient;
    for (size_t i = 0; i < move.size(); ++i) {
        move[i] = i < slope_.roots.size() ? std::sqrt(move[i]) - slope_.roots[i]
                                          : (move[i] - probabilities()[i]) / 2;
        foreseen[i] *= length * slope_.freedom[i];
    }
    Vector bend = gradient_of_data();
    here_ = std::move(next);
    take_em_step();
    add_scaled(bend, -1, gradient_of_data());
    const bool near = gains_.back() < static_cast<double>(structure_->n_parameters());
    if (++steps_ > kPlainSteps || near) compass_.learn(slope_, std::move(move), std::move(bend), foreseen);
    aim();
    if (promised_ < kBarrierPatience * held_back()) {
        barrier_ *= kBarrierFall;
        take_em_step();
        aim();
    }
}

void Ascent::step(Team& team) {
    if (remaining() <= floor()) pass_ = Pass::kExact;
    double length = 1;
    for (int trial = 0; trial < kTrials && !compass_.knows_nothing(); ++trial) {
        Point next = visit(project(length), team);
        const double loss = -gain_at(next);
        if (loss <= 0) return accept(std::move(next), length);
        // The bottom of the parabola through the promised slope and this loss.
        length *= std::clamp(promised_ * length / (2 * promised_ * length + loss), 0.1, 0.5);
    }
    compass_.forget();
    accept(visit(after_em_, team), 1);
}

void Ascent::settle(Team& team) {
    if (here_.error == 0) return;
    here_.deviance = -2 * source_->expect(probabilities(), Pass::kLikelihood, team).log_likelihood +
                     structure_->prior_penalty(probabilities());
    here_.error = 0;
}

void Ascent::move_to(const Source& source, Team& team) {
    // A small sample drives rare cells and classes to a bound, so they are pulled back in.
    barrier_ = 2 * first_barrier(*structure_, *source_);
    take_em_step();
    source_ = &source;
    passes_ = 0;
    pass_ = Pass::kRough;
    barrier_ = kNearBarrier * first_barrier(*structure_, source);
    here_ = visit(after_em_, team);
    gains_.clear();
    take_em_step();
    aim();
}

double Ascent::remaining() const {
    // The direction knows nothing of flat stretches ahead, so a long climb must also have come to rest.
    const auto window = static_cast<ptrdiff_t>(std::min(gains_.size(), passes_ / 12));
    if (gains_.empty()) return INFINITY;
    return std::max({floor(), promised_, slope_.plain_gain(), held_back() / 3,
                     std::reduce(gains_.end() - window, gains_.end()) / 2});
}

double Ascent::distance(const Ascent& other) const {
    Vector gap(probabilities().size());
    std::ranges::transform(probabilities(), other.probabilities(), gap.begin(),
                           [](double a, double b) { return std::sqrt(a) - std::sqrt(b); });
    return slope_.inner(gap, gap);
}

}  // namespace cogdiag
