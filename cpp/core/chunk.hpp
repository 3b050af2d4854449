// Examinees who are swept with one set of tables: one task of an E-step.
#pragma once

#include <span>
#include <vector>

#include "core/buffer.hpp"
#include "core/plan.hpp"

namespace cogdiag {

enum class Pass : uint8_t {
    kRough,  // In single precision: good to about seven digits, in half the time.
    kExact,
    kLikelihood,  // Exact, with the counts left at zero.
};

// Some examinees, all of one group.
struct Part {
    Responses responses;
    size_t group = 0;
};

struct Stretch {
    Part part;
    std::span<const size_t> rows;  // Empty for all of the part.

    [[nodiscard]] size_t size() const { return rows.empty() ? part.responses.n_rows : rows.size(); }
};

size_t count_rows(std::span<const Stretch> stretches);

// Deals out the stretches, in order, to the fewest equal lots of at most so many rows.
std::vector<std::vector<Stretch>> cut_evenly(std::span<const Stretch> stretches, size_t most_rows);

class Chunk {
  public:
    Chunk() = default;
    Chunk(const Plan& plan, std::span<const Stretch> stretches, Team& team);

    // Roughly the numbers that a pass reads.
    [[nodiscard]] size_t cost() const { return runs_.back().end * plan_->cost + 2 * plan_->table_size; }

    // Into zeros: `Expectation::counts`, and after them the log-likelihood.
    void expect(const Structure& structure, std::span<const double> probabilities, Pass pass,
                std::span<double> sums) const;

  private:
    struct Run {
        size_t group;
        size_t end;
        const double* weights;  // Of its own examinees, if they have any.
    };

    template <typename Real>
    [[nodiscard]] bool count(const Structure& structure, std::span<const double> probabilities, bool counting,
                             std::span<double> sums) const;

    const Plan* plan_ = nullptr;
    std::vector<Run> runs_;
    std::vector<uint8_t> codes_;
    std::vector<Buffer<>> gathered_weights_;
};

}  // namespace cogdiag
