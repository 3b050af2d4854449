// Where expected counts come from.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/chunk.hpp"
#include "core/responses.hpp"
#include "core/structure.hpp"
#include "core/team.hpp"

namespace cogdiag {

struct Expectation {
    double log_likelihood = 0;
    // In the layout. After it come the sums of squared posteriors, for each class of each group.
    std::vector<double> counts;
};

// All that the fit loop knows of the examinees.
class Source {
  public:
    virtual ~Source() = default;

    [[nodiscard]] virtual size_t n_rows() const = 0;
    // Roughly the numbers that one pass reads.
    [[nodiscard]] virtual double cost() const = 0;
    // The E-step.
    [[nodiscard]] virtual Expectation expect(std::span<const double> probabilities, Pass pass,
                                             Team& team) const = 0;
    // About this many of the examinees.
    [[nodiscard]] virtual std::unique_ptr<Source> subsample(size_t n_rows, uint64_t seed,
                                                            Team& team) const = 0;
};

// Examinees in memory. Those who saw the same form share a plan over just its items, whatever their groups.
class Sample : public Source {
  public:
    // `storage` holds the parts' responses when nobody else does.
    Sample(const Structure& structure, std::vector<Part> parts, Team& team,
           std::vector<Storage> storage = {});

    [[nodiscard]] size_t n_rows() const override { return n_rows_; }
    [[nodiscard]] double cost() const override { return cost_; }
    [[nodiscard]] Expectation expect(std::span<const double> probabilities, Pass pass,
                                     Team& team) const override;
    [[nodiscard]] std::unique_ptr<Source> subsample(size_t n_rows, uint64_t seed, Team& team) const override;

  private:
    const Structure& structure_;
    std::vector<Storage> storage_;
    std::vector<Part> parts_;
    size_t n_rows_ = 0;
    double cost_ = 0;
    std::vector<std::unique_ptr<Plan>> plans_;
    std::vector<Chunk> chunks_;
};

}  // namespace cogdiag
