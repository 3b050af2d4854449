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

// Floats halve the memory that a sweep moves, and that sets its speed. Their narrow range is centred by
// doubling every item's probabilities, which cannot overflow with this many items.
inline constexpr size_t kMaxFloatItems = 110;

// The leaves of a plan, filled in for some probabilities.
template <typename Real>
class Tables {
  public:
    // With the class proportions of the first group.
    Tables(const Plan& plan, std::span<const double> probabilities);

    void set_proportions(std::span<const double> proportions);

    [[nodiscard]] const Plan& plan() const { return plan_; }
    [[nodiscard]] const Real* values() const { return values_.data(); }
    [[nodiscard]] const Real* proportions() const { return values() + plan_.table_size; }
    // Set when some examinee's product might underflow, as on a test of hundreds of items.
    [[nodiscard]] bool logarithms() const { return logarithms_; }

  private:
    [[nodiscard]] Real entry(double factor) const;

    const Plan& plan_;
    bool logarithms_;
    Buffer<Real> values_;
};

// Examinees first to first + n_rows. A row of `joint`, times its scale, is a posterior over the classes.
template <typename Real>
struct Posteriors {
    size_t first;
    size_t n_rows;
    size_t width;
    const Real* joint;
    const double* scales;
};

// Walks through encoded examinees a block at a time.
template <typename Real>
class Sweep {
  public:
    Sweep(const Tables<Real>& tables, std::span<const uint8_t> codes, bool counting);

    // Moves to the next block; false once it has reached examinee `end`, or the last.
    bool next(size_t end = SIZE_MAX);
    [[nodiscard]] const Posteriors<Real>& block() const { return block_; }

    // If counting, sums the block's posteriors down the tree, into the table rows that they came from.
    // Returns its log-likelihood, or NaN if floats were too narrow for an examinee. `weights` may be null.
    double count(const double* weights);
    // Adds the classes' counts, and their squared posteriors, since the last such call.
    void take_classes(double* counts, double* squares);
    // Adds the items' counts to the layout. Call it once, at the end.
    void fold(std::span<double> counts);

  private:
    void spread(const double* scales);
    [[nodiscard]] Rows<Real> rows_of(const Node& node) const;
    const Input<Real>* inputs_of(const Node& node);

    const Tables<Real>& tables_;
    const Plan& plan_;
    const SweepKernels<Real>& kernels_;
    std::span<const uint8_t> codes_;
    bool counting_;
    size_t n_rows_;
    size_t capacity_;
    Buffer<Real> scratch_;
    Buffer<Real> sums_;  // One for each entry of the tables, and then two for each class.
    Posteriors<Real> block_{};
    std::array<Input<Real>, kMaxInputs> inputs_{};
    std::array<double, kMaxBlock> totals_{}, shifts_{}, scales_{}, weighted_{}, log_likelihoods_{};
};

}  // namespace cogdiag
