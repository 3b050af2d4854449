// The one pass over examinees. It forms a block's posteriors and hands them to a consumer.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "core/buffer.hpp"
#include "core/plan.hpp"

namespace cogdiag {

inline constexpr size_t kMaxBlock = 64;

// The leaves of a plan, filled in for some probabilities.
class Tables {
  public:
    Tables(const Plan& plan, std::span<const double> probabilities);

    [[nodiscard]] const Plan& plan() const { return plan_; }
    [[nodiscard]] const double* values() const { return values_.data(); }
    // Set when some examinee's product might underflow, as on a test of hundreds of items.
    [[nodiscard]] bool logarithms() const { return logarithms_; }

  private:
    const Plan& plan_;
    bool logarithms_;
    Buffer values_;
};

// Examinees first to first + n_rows. A row of `joint`, times its scale, is a posterior over the classes.
struct Posteriors {
    size_t first;
    size_t n_rows;
    size_t width;
    const double* joint;
    const double* scales;
};

// Walks through encoded examinees a block at a time.
class Sweep {
  public:
    // With `counting`, each block's posteriors can be counted.
    Sweep(const Tables& tables, std::span<const uint8_t> codes, bool counting);

    // Moves to the next block; false at the end.
    bool next();
    [[nodiscard]] const Posteriors& block() const { return block_; }

    // Sums the block's posteriors down the tree, into the table rows that they came from.
    // Returns its log-likelihood. `weights` may be null.
    double count(const double* weights);
    // Adds all that has been counted to expected counts in the layout. Call it once, at the end.
    void fold(std::span<double> counts);

  private:
    [[nodiscard]] Rows rows_of(const Node& node) const;
    const Input* inputs_of(const Node& node);

    const Tables& tables_;
    const Plan& plan_;
    const Kernels& kernels_;
    std::span<const uint8_t> codes_;
    size_t n_rows_;
    size_t capacity_;
    Buffer scratch_;
    Buffer sums_;
    Posteriors block_{};
    std::array<Input, kMaxInputs> inputs_{};
    std::array<double, kMaxBlock> totals_{}, shifts_{}, scales_{}, log_likelihoods_{};
};

}  // namespace cogdiag
