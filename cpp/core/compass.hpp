// L-BFGS: learns from the steps so far which way to go, and how far.
#pragma once

#include <deque>

#include "core/slope.hpp"

namespace cogdiag {

// A root of the inverse of one examinee's information: each vector is a move in the layout.
using Axes = std::span<const Vector>;

class Compass {
  public:
    // The first `n_cells` coordinates are the items'. With `axes`, known from examinees like these `n_rows`,
    // the steps are Newton's.
    Compass(size_t n_cells, Axes axes, size_t n_rows) : n_cells_(n_cells), axes_(axes), n_rows_(n_rows) {}

    // `bend` is the fall in the gradient over the move, and `foreseen` what the last direction assumed.
    void learn(const Slope& slope, Vector move, Vector bend, const Vector& foreseen);
    void forget() { secants_.clear(); }
    void drop_axes() { axes_ = {}; }

    [[nodiscard]] bool has_axes() const { return !axes_.empty(); }
    // If so, its direction is EM's.
    [[nodiscard]] bool knows_nothing() const { return secants_.empty() && axes_.empty(); }
    [[nodiscard]] Vector direction(const Slope& slope) const;

  private:
    struct Secant {
        Vector move;
        Vector bend;
        double weight;  // Makes long and short moves count alike.
    };

    [[nodiscard]] Vector step_lengths(const Slope& slope) const;
    [[nodiscard]] Vector along_axes(const Slope& slope, Vector gradient) const;

    size_t n_cells_;
    Axes axes_;
    size_t n_rows_;
    std::deque<Secant> secants_;
};

}  // namespace cogdiag
