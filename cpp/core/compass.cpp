#include "core/compass.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/linear.hpp"

namespace cogdiag {
namespace {

constexpr size_t kMemory = 16;
constexpr double kDamping = 0.2;
constexpr double kLeastWall = 0.02;  // Times the variance. Lower ones are left out of Newton's step.
constexpr double kTieWall = 1e3;     // One examinee's information on a probability is about 4 at most.

}  // namespace

void Compass::learn(const Slope& slope, Vector move, Vector bend, const Vector& foreseen) {
    // Powell's damping: where the likelihood curves the wrong way, expect a flat stretch and stride out.
    const double expected = slope.inner(move, foreseen);
    const double found = slope.inner(move, bend);
    if (expected > 0 && found < kDamping * expected) {
        const double keep = (1 - kDamping) * expected / (expected - found);
        for (double& b : bend) b *= keep;
        add_scaled(bend, 1 - keep, foreseen);
    }
    const double weight = 1 / (slope.inner(move, move) + 1e-100);
    secants_.push_back({std::move(move), std::move(bend), weight});
    if (secants_.size() > kMemory) secants_.pop_front();
}

// For each coordinate, the step per unit of gradient. EM's is 1 for a root and the proportion for a class; in
// rare cells and classes, where most of the information is missing, that is many times too short.
Vector Compass::step_lengths(const Slope& slope) const {
    Vector lengths(slope.gradient.size(), 1.0);
    const auto for_classes = std::span(lengths).subspan(slope.roots.size());
    if (secants_.empty()) {
        std::ranges::transform(slope.classes, for_classes.begin(), &FreeClass::proportion);
        return lengths;
    }
    if (secants_.size() >= 3) {
        Vector moves(n_cells_);
        Vector bends(n_cells_, 1e-300);
        for (const Secant& secant : secants_) {
            for (size_t i = 0; i < n_cells_; ++i) {
                moves[i] += secant.move[i] * secant.move[i] * secant.weight;
                bends[i] += secant.bend[i] * secant.bend[i] * secant.weight;
            }
        }
        for (size_t i = 0; i < n_cells_; ++i)
            lengths[i] = std::clamp(std::sqrt(moves[i] / bends[i]), 1.0, 100.0);
    }
    std::ranges::transform(slope.classes, for_classes.begin(),
                           [](FreeClass own) { return 1 / (own.curvature + own.wall); });

    // The last secant sets the scale. Like classes that move at once must each go less far than alone.
    const Secant& last = secants_.back();
    Vector move = last.bend;
    std::ranges::transform(move, lengths, move.begin(), std::multiplies{});
    const double scale = std::clamp(
        slope.free_inner(last.move, last.bend) / (slope.inner(move, last.bend) + 1e-300), 1e-3, 30.0);
    for (double& length : std::span(lengths).first(slope.roots.size()))
        length = std::max(1.0, scale * length);
    std::ranges::transform(slope.classes, for_classes.begin(), [&](FreeClass own) {
        return std::max(own.proportion, 1 / (own.curvature / std::min(scale, 1.0) + own.wall));
    });
    return lengths;
}

// Newton's step. The walls are added to the information by Woodbury's identity.
Vector Compass::along_axes(const Slope& slope, Vector gradient) const {
    const auto n_rows = static_cast<double>(n_rows_);
    const size_t k = axes_.size();
    std::ranges::transform(slope.roots, gradient, gradient.begin(),
                           [](double root, double g) { return g / root; });
    Vector lengths(k);
    for (size_t a = 0; a < k; ++a) lengths[a] = slope.inner(axes_[a], gradient) / (4 * n_rows);

    // For each move that is held back: its part in every axis, times the root of its wall.
    std::vector<Vector> held;
    const auto hold = [&](double wall, auto part_in) {
        Vector parts(k);
        std::ranges::transform(axes_, parts.begin(),
                               [&](const Vector& axis) { return std::sqrt(wall) * part_in(axis); });
        if (dot(parts.data(), parts.data(), k) > kLeastWall) held.push_back(std::move(parts));
    };
    for (size_t i = slope.roots.size(); i < gradient.size(); ++i) {
        hold(slope.classes[i - slope.roots.size()].wall * slope.weights[i] / n_rows,
             [&](const Vector& axis) { return axis[i]; });
    }
    for (const auto& tie : slope.ties)
        hold(kTieWall, [&](const Vector& axis) { return axis[tie.first] - axis[tie.second]; });
    const size_t n = held.size();
    Vector products(n * n);
    Vector pushes(n);
    for (size_t c = 0; c < n; ++c) {
        pushes[c] = dot(held[c].data(), lengths.data(), k);
        for (size_t d = 0; d <= c; ++d) products[c * n + d] = dot(held[c].data(), held[d].data(), k);
        products[c * n + c] += 1;
    }
    solve_positive(products.data(), pushes.data(), n);
    for (size_t c = 0; c < n; ++c) add_scaled(lengths, -pushes[c], held[c]);

    Vector move(gradient.size());
    for (size_t a = 0; a < k; ++a) add_scaled(move, lengths[a], axes_[a]);
    std::ranges::transform(slope.roots, move, move.begin(), [](double root, double m) { return m / root; });
    return move;
}

// The two-loop recursion, in the present metric.
Vector Compass::direction(const Slope& slope) const {
    Vector direction = slope.gradient;
    std::array<double, kMemory> curvatures{};
    std::array<double, kMemory> shares{};
    for (size_t s = secants_.size(); s-- > 0;) {
        curvatures[s] = slope.free_inner(secants_[s].move, secants_[s].bend);
        if (!(curvatures[s] > 0)) continue;
        shares[s] = slope.free_inner(secants_[s].move, direction) / curvatures[s];
        add_scaled(direction, -shares[s], secants_[s].bend);
    }
    if (axes_.empty()) {
        std::ranges::transform(direction, step_lengths(slope), direction.begin(), std::multiplies{});
    } else {
        direction = along_axes(slope, std::move(direction));
    }
    for (size_t s = 0; s < secants_.size(); ++s) {
        if (!(curvatures[s] > 0)) continue;
        const double share = shares[s] - slope.inner(secants_[s].bend, direction) / curvatures[s];
        for (size_t i = 0; i < direction.size(); ++i)
            direction[i] += share * slope.freedom[i] * secants_[s].move[i];
    }
    return direction;
}

}  // namespace cogdiag
