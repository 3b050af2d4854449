#include "core/chunk.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <tuple>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "core/sweep.hpp"

namespace cogdiag {
namespace {

// Floats soon become subnormal, and x86 takes a hundred cycles over each of those.
struct FlushToZero {
#ifdef __x86_64__
    unsigned before = _mm_getcsr();
    FlushToZero() { _mm_setcsr(before | _MM_FLUSH_ZERO_ON); }
    ~FlushToZero() { _mm_setcsr(before); }
#endif
};

Stretch slice(const Stretch& stretch, size_t first, size_t n) {
    if (stretch.rows.empty()) return {{stretch.part.responses.rows(first, n), stretch.part.group}, {}};
    return {stretch.part, stretch.rows.subspan(first, n)};
}

}  // namespace

size_t count_rows(std::span<const Stretch> stretches) {
    return std::transform_reduce(stretches.begin(), stretches.end(), size_t{0}, std::plus{},
                                 std::mem_fn(&Stretch::size));
}

std::vector<std::vector<Stretch>> cut_evenly(std::span<const Stretch> stretches, size_t most_rows) {
    const size_t n_rows = count_rows(stretches);
    std::vector<std::vector<Stretch>> lots(divide_up(n_rows, most_rows));
    size_t lot = 0;
    size_t placed = 0;
    for (const Stretch& stretch : stretches) {
        for (size_t first = 0; first < stretch.size();) {
            const size_t room = n_rows * (lot + 1) / lots.size() - placed;
            const size_t n = std::min(room, stretch.size() - first);
            lots[lot].push_back(slice(stretch, first, n));
            first += n;
            placed += n;
            if (n == room) ++lot;
        }
    }
    return lots;
}

Chunk::Chunk(const Plan& plan, std::span<const Stretch> stretches, Team& team) : plan_(&plan) {
    const size_t n_rows = count_rows(stretches);
    codes_.resize(plan.n_leaves * n_rows);
    for (size_t first = 0; const auto& [part, rows] : stretches) {
        Storage gathered;
        const Responses responses =
            rows.empty() ? part.responses : gather(part.responses, rows, gathered, team);
        plan.encode(responses, &codes_[first], n_rows);
        const double* weights = responses.weights;
        if (!gathered.weights.empty()) {
            weights = gathered_weights_.emplace_back(rows.size()).data();
            std::ranges::copy(gathered.weights, gathered_weights_.back().data());
        }
        first += responses.n_rows;
        runs_.push_back({part.group, first, weights});
    }
}

// False if the numbers were too narrow.
template <typename Real>
bool Chunk::count(const Structure& structure, std::span<const double> probabilities, bool counting,
                  std::span<double> sums) const {
    [[maybe_unused]] const FlushToZero flush;
    Tables<Real> tables(*plan_, probabilities);
    Sweep sweep(tables, codes_, counting);
    for (auto [group, end, weights] : runs_) {
        tables.set_proportions(probabilities.subspan(structure.class_offset(group), plan_->n_classes));
        while (sweep.next(end)) {
            sums.back() += sweep.count(weights);
            if (weights != nullptr) weights += sweep.block().n_rows;
            if (std::isnan(sums.back())) return false;
        }
        if (counting)
            sweep.take_classes(&sums[structure.class_offset(group)], &sums[structure.squares_offset(group)]);
    }
    if (counting) sweep.fold(sums);
    return true;
}

void Chunk::expect(const Structure& structure, std::span<const double> probabilities, Pass pass,
                   std::span<double> sums) const {
    if (pass == Pass::kRough && plan_->n_items <= kMaxFloatItems) {
        if (count<float>(structure, probabilities, true, sums)) return;
        std::ranges::fill(sums, 0.0);
    }
    std::ignore = count<double>(structure, probabilities, pass != Pass::kLikelihood, sums);
}

}  // namespace cogdiag
