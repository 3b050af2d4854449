#include "core/ascent.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/buffer.hpp"
#include "core/dispatch.hpp"
#include "core/require.hpp"

namespace cogdiag {
namespace {

constexpr size_t kMemory = 16;
constexpr size_t kPlainSteps = 2;  // Curvature seen so far from the optimum would mislead.
constexpr size_t kGuidedPasses = 5;
constexpr int kTrials = 3;
constexpr double kLeastRoot = 0.6;  // No step takes a root below this share of where EM would put it.
constexpr double kDamping = 0.2;
constexpr double kRevival = 0.3;  // Of its own Newton step, for a tiny class: like ones may grow at once.
// The barrier is lowered when the gain promised under it is this small beside what it holds back.
constexpr double kBarrierPatience = 0.03;
constexpr double kBarrierFall = 0.3;
// Per examinee, bounds on the error of a rough pass: in its deviance, and in the gain that its counts
// promise.
constexpr double kRoughError = 2e-6;
constexpr double kRoughFloor = 1e-11;

void add_scaled(std::vector<double>& to, double scale, const std::vector<double>& from) {
    for (size_t i = 0; i < to.size(); ++i) to[i] += scale * from[i];
}

double first_barrier(const Structure& structure, const Source& source) {
    return std::min(0.3, 0.02 * static_cast<double>(source.n_rows()) /
                             static_cast<double>(structure.size() - structure.class_offset()));
}

}  // namespace

Ascent::Ascent(const Structure& structure, const Source& source, Parameters start, double barrier, Team& team,
               Axes axes)
    : structure_(&structure),
      source_(&source),
      axes_(axes),
      barrier_(barrier * first_barrier(structure, source)),
      pass_(barrier > 0 ? Pass::kRough : Pass::kExact),
      here_(visit(std::move(start), team)),
      after_em_(here_.parameters) {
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
    Vector roots = parameters.probabilities;
    roots.resize(padded(roots.size()), 1.0);
    kernels().logarithm(roots.data(), roots.data(), roots.size());
    const double penalty = -2 * std::reduce(roots.begin(), roots.end());
    std::ranges::transform(structure_->prior(), expectation.counts, expectation.counts.begin(), std::plus{});
    const double deviance =
        -2 * expectation.log_likelihood + structure_->prior_penalty(parameters.probabilities);
    roots.resize(parameters.probabilities.size());
    std::ranges::transform(parameters.probabilities, roots.begin(), [](double p) { return std::sqrt(p); });
    return {std::move(parameters),
            std::move(expectation.counts),
            std::move(squares),
            deviance,
            pass_ == Pass::kRough ? kRoughError * static_cast<double>(source_->n_rows()) : 0,
            penalty,
            std::move(roots)};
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
    weights_ = here_.counts;
    for (double& count : weights_) count += barrier_;
    structure_->maximise(weights_, after_em_);
    residual_.resize(weights_.size());
    for (size_t i = 0; i < residual_.size(); ++i)
        residual_[i] = std::sqrt(after_em_.probabilities[i]) - here_.roots[i];
    for (size_t b = 0; b < structure_->blocks().size(); ++b) {
        double* wrong = &weights_[structure_->offset(b)];
        const size_t n = structure_->blocks()[b].n_cells();
        for (size_t c = 0; c < n; ++c) wrong[c] = wrong[n + c] = wrong[c] + wrong[n + c];
    }
    for (size_t group = 0; group < structure_->n_groups(); ++group) {
        const auto classes =
            std::span(weights_).subspan(structure_->class_offset(group), structure_->classes().size());
        std::ranges::fill(classes, std::reduce(classes.begin(), classes.end()));
    }
}

double Ascent::inner(const Vector& a, const Vector& b) const {
    const Vector& w = weights_;
    std::array<double, 8> sums{};
    size_t i = 0;
    for (; i + sums.size() <= w.size(); i += sums.size()) {
        for (size_t lane = 0; lane < sums.size(); ++lane)
            sums[lane] += w[i + lane] * a[i + lane] * b[i + lane];
    }
    for (; i < w.size(); ++i) sums[0] += w[i] * a[i] * b[i];
    return 4 * std::reduce(sums.begin(), sums.end());
}

// The barrier costs about two pseudo-counts of deviance for each probability that it keeps off zero.
double Ascent::held_back() const {
    double held = 0;
    for (const double count : here_.counts) held += barrier_ / (barrier_ + count / 30 + 1e-300);
    return 2 * barrier_ * held;
}

Ascent::Growth Ascent::growth(size_t i) const {
    const double excess = here_.counts[i] - weights_[i] * probabilities()[i];
    if (excess <= 0 || !structure_->has_free_proportions()) return {};
    const double share = excess / (here_.squares[i - structure_->class_offset()] + 1e-30);
    return {share, share * excess};
}

Parameters Ascent::project(double length) const {
    Vector counts(direction_.size());
    for (size_t i = 0; i < counts.size(); ++i) {
        const double em = here_.roots[i] + residual_[i];
        const double root = std::max(em + length * (direction_[i] - residual_[i]), kLeastRoot * em);
        counts[i] = weights_[i] * root * root;
    }
    Parameters parameters = after_em_;
    structure_->maximise(counts, parameters);
    return parameters;
}

// How much too short EM's steps are in each coordinate. In rare classes and cells, where most of the
// information is missing, that is many times.
Ascent::Vector Ascent::stretch() const {
    Vector factors(residual_.size(), 1.0);
    if (secants_.empty()) return factors;
    // For cells it is learnt from the steps so far.
    const size_t n_cells = structure_->class_offset();
    if (secants_.size() >= 3) {
        Vector moves(n_cells);
        Vector bends(n_cells, 1e-300);
        for (const Secant& secant : secants_) {
            for (size_t i = 0; i < n_cells; ++i) {
                moves[i] += secant.move[i] * secant.move[i] * secant.weight;
                bends[i] += secant.bend[i] * secant.bend[i] * secant.weight;
            }
        }
        for (size_t i = 0; i < n_cells; ++i)
            factors[i] = std::clamp(std::sqrt(moves[i] / bends[i]), 1.0, 100.0);
    }
    // For classes, the squared posteriors give the curvature. One that is dying has more, in its root.
    for (size_t i = n_cells; i < factors.size(); ++i) {
        const double count = here_.counts[i] + barrier_ + 1e-300;
        const double dying = std::max(0.0, 1 - count / (weights_[i] * probabilities()[i] + 1e-300));
        factors[i] = 1 / std::clamp((here_.squares[i - n_cells] + barrier_) / count + dying / 2, 3e-3, 1.0);
        if (const auto [share, gain] = growth(i); share > 3 && gain > promised_ / 5 && residual_[i] > 0)
            factors[i] =
                std::max(factors[i], kRevival * here_.roots[i] * (std::sqrt(1 + share) - 1) / residual_[i]);
    }
    const Secant& last = secants_.back();
    Vector stretched = last.bend;
    std::ranges::transform(stretched, factors, stretched.begin(), std::multiplies{});
    const double scale = std::min(inner(last.move, last.bend) / (inner(stretched, last.bend) + 1e-300), 30.0);
    for (double& factor : factors) factor = std::max(1.0, scale * factor);
    return factors;
}

// Newton's step for an EM step.
Ascent::Vector Ascent::along_axes(Vector step) const {
    std::ranges::transform(step, here_.roots, step.begin(), std::divides{});
    Vector move(step.size());
    const double scale = 0.25 / static_cast<double>(source_->n_rows());
    for (const Vector& axis : axes_) add_scaled(move, scale * inner(axis, step), axis);
    std::ranges::transform(move, here_.roots, move.begin(), std::divides{});
    return move;
}

// The two-loop recursion, in the present metric.
void Ascent::aim() {
    direction_ = residual_;
    std::array<double, kMemory> curvatures{};
    std::array<double, kMemory> shares{};
    for (size_t s = secants_.size(); s-- > 0;) {
        curvatures[s] = inner(secants_[s].move, secants_[s].bend);
        if (!(curvatures[s] > 0)) continue;
        shares[s] = inner(secants_[s].move, direction_) / curvatures[s];
        add_scaled(direction_, -shares[s], secants_[s].bend);
    }
    if (axes_.empty()) {
        std::ranges::transform(direction_, stretch(), direction_.begin(), std::multiplies{});
    } else {
        direction_ = along_axes(direction_);
    }
    for (size_t s = 0; s < secants_.size(); ++s) {
        if (!(curvatures[s] > 0)) continue;
        add_scaled(direction_, shares[s] - inner(secants_[s].bend, direction_) / curvatures[s],
                   secants_[s].move);
    }
    promised_ = inner(residual_, direction_);
    revival_ = 0;
    for (size_t i = structure_->class_offset(); i < residual_.size(); ++i)
        revival_ = std::max(revival_, growth(i).gain);
    // Axes that promise less than simpler steps, or that should have arrived by now, do not suit these
    // examinees.
    if (!axes_.empty() &&
        (promised_ < std::max(revival_, inner(residual_, residual_)) / 2 || passes_ > kGuidedPasses)) {
        axes_ = {};
        aim();
    }
}

void Ascent::accept(Point next, double length) {
    gains_.push_back(gain_at(next));
    if (gains_.size() > 8) gains_.pop_front();
    Secant secant{next.roots, residual_, 0};
    add_scaled(secant.move, -1, here_.roots);
    secant.weight = 1 / (inner(secant.move, secant.move) + 1e-100);
    const Vector before = residual_;
    here_ = std::move(next);
    take_em_step();
    add_scaled(secant.bend, -1, residual_);

    // Powell's damping: where the likelihood curves the wrong way, expect a flat stretch and stride out.
    const double expected = length * inner(secant.move, before);
    const double found = inner(secant.move, secant.bend);
    if (expected > 0 && found < kDamping * expected) {
        const double keep = (1 - kDamping) * expected / (expected - found);
        for (double& b : secant.bend) b *= keep;
        add_scaled(secant.bend, (1 - keep) * length, before);
    }
    const bool near = gains_.back() < static_cast<double>(structure_->n_parameters());
    if (++steps_ > kPlainSteps || near) secants_.push_back(std::move(secant));
    if (secants_.size() > kMemory) secants_.pop_front();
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
    for (int trial = 0; trial < kTrials && !(secants_.empty() && axes_.empty()); ++trial) {
        Point next = visit(project(length), team);
        const double loss = -gain_at(next);
        if (loss <= 0) return accept(std::move(next), length);
        // The bottom of the parabola through the promised slope and this loss.
        length *= std::clamp(promised_ * length / (2 * promised_ * length + loss), 0.1, 0.5);
    }
    secants_.clear();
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
    return std::max({floor(), promised_, revival_, held_back() / 3,
                     std::reduce(gains_.end() - window, gains_.end()) / 2});
}

double Ascent::distance(const Ascent& other) const {
    Vector gap = here_.roots;
    add_scaled(gap, -1, other.here_.roots);
    return inner(gap, gap);
}

}  // namespace cogdiag
