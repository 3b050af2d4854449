// The success probabilities of one item, or of several that share parameters: a design matrix over some
// cells, a link and linear constraints. Its M-step sees only the cells' right and wrong counts.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace cogdiag {

inline constexpr double kBound = 1e-4;  // Estimated probabilities stay this far from 0 and 1.

enum class Link : uint8_t { kIdentity, kLogit, kLog };

// Cell `high` may not be less likely to succeed than cell `low`.
struct Order {
    size_t low;
    size_t high;
};

class Block {
  public:
    // `design` has a row per cell, and `start` is a feasible value of its coefficients.
    // Without them, each cell has a free probability.
    Block(size_t n_cells, std::vector<Order> order, Link link = Link::kIdentity,
          std::vector<double> design = {}, std::vector<double> start = {});
    // Probabilities that no M-step changes.
    explicit Block(std::vector<double> fixed);

    [[nodiscard]] size_t n_cells() const { return n_cells_; }

    // Both spans hold the cells' wrong entries, then their right ones. `coefficients` carries the solution
    // from one call to the next, and starts empty.
    void maximise(std::span<const double> counts, std::span<double> probabilities,
                  std::vector<double>& coefficients) const;

  private:
    void constrain();

    size_t n_cells_;
    std::vector<Order> order_;
    Link link_ = Link::kIdentity;
    std::vector<double> fixed_;
    std::vector<double> design_;
    std::vector<double> start_;
    std::vector<double> constraints_;  // Rows a, with a * coefficients >= limit.
    std::vector<double> limits_;
};

// A published 0 or 1 must not make a real answer impossible.
constexpr double possible(double probability) { return probability < 1e-30 ? 1e-30 : probability; }

}  // namespace cogdiag
