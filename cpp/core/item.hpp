// An item is a design matrix, a link and linear constraints. Patterns of its skills that the design
// cannot tell apart share a cell, and its M-step sees only the cells' right and wrong counts.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace cogdiag {

using Profile = uint32_t;  // Bit k is set when skill k is mastered.

inline constexpr size_t kMaxSkills = 20;
inline constexpr size_t kMaxItemSkills = 12;
inline constexpr double kBound = 1e-4;  // Estimated probabilities stay this far from 0 and 1.

enum class Link : uint8_t { kIdentity, kLogit, kLog };

// Cell `high` may not be less likely to succeed than cell `low`.
struct Order {
    size_t low;
    size_t high;
    auto operator<=>(const Order&) const = default;
};

class Item {
  public:
    // `design` has a row per pattern of the item's skills, full column rank and a first column of ones.
    // Without one, each pattern is a cell of its own.
    Item(Profile skills, std::span<const double> design, Link link, bool monotone);

    [[nodiscard]] Profile skills() const { return skills_; }
    [[nodiscard]] size_t n_cells() const { return n_cells_; }
    [[nodiscard]] std::span<const uint32_t> cell_of_pattern() const { return cell_of_pattern_; }
    [[nodiscard]] uint32_t cell(Profile profile) const;

    // The M-step. Both arguments hold the cells' wrong entries, then their right ones. `coefficients`
    // carries the solution from one call to the next, and starts empty.
    void maximise(std::span<const double> counts, std::span<double> probabilities,
                  std::vector<double>& coefficients) const;

  private:
    Profile skills_;
    Link link_;
    size_t n_cells_ = 0;
    std::vector<uint32_t> cell_of_pattern_;
    std::vector<Order> order_;
    // The rest is empty when every cell has a free probability.
    std::vector<double> design_;       // A row per cell.
    std::vector<double> constraints_;  // Rows a, with a * coefficients >= limit.
    std::vector<double> limits_;
};

}  // namespace cogdiag
