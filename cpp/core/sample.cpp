#include "core/sample.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "core/forms.hpp"
#include "core/random.hpp"
#include "core/sweep.hpp"

namespace cogdiag {
namespace {

// Each chunk builds its own tables, so it must be long enough to pay for them; there must also be enough
// chunks to share out. Neither may depend on the number of threads.
size_t rows_per_chunk(size_t n_rows, size_t n_classes) {
    const auto paying =
        static_cast<size_t>(std::max(36000 / std::sqrt(static_cast<double>(n_classes)), 128.0));
    return std::clamp(n_rows / 128, paying, 4 * paying);
}

// Floats soon become subnormal, and x86 takes a hundred cycles over each of those.
struct FlushToZero {
#ifdef __x86_64__
    unsigned before = _mm_getcsr();
    FlushToZero() { _mm_setcsr(before | _MM_FLUSH_ZERO_ON); }
    ~FlushToZero() { _mm_setcsr(before); }
#endif
};

// Sets the expected counts and, after them, the log-likelihood. False if the numbers were too narrow.
template <typename Real>
bool count(const Plan& plan, std::span<const uint8_t> codes, std::span<const double> weights,
           std::span<const double> probabilities, bool counting, std::span<double> sums) {
    [[maybe_unused]] const FlushToZero flush;
    const Tables<Real> tables(plan, probabilities);
    Sweep sweep(tables, codes, counting);
    sums.back() = 0;
    while (sweep.next()) {
        sums.back() += sweep.count(weights.empty() ? nullptr : &weights[sweep.block().first]);
        if (std::isnan(sums.back())) return false;
    }
    if (counting) sweep.fold(sums);
    return true;
}

}  // namespace

Sample::Sample(const Structure& structure, std::vector<Part> parts, Team& team, std::vector<Storage> storage)
    : structure_(structure), storage_(std::move(storage)), parts_(std::move(parts)) {
    for (const Part& part : parts_) n_rows_ += part.responses.n_rows;
    for (const Part& part : parts_) add_chunks(part, team);
    for (const Chunk& chunk : chunks_) {
        const size_t n = chunk.codes.size() / chunk.plan->n_leaves;
        cost_ += static_cast<double>(n * chunk.plan->cost + 2 * chunk.plan->table_size);
    }
}

void Sample::add_chunks(const Part& part, Team& team) {
    Buffer<size_t> order(0);
    std::vector<Form> forms = find_forms(part.responses, order, team);
    // Those who answered nothing would only hold the proportions back.
    std::erase_if(forms, [](const Form& form) { return std::ranges::max(form.radix) == 0; });
    const size_t most_rows = rows_per_chunk(n_rows_, structure_.classes().size());
    const size_t first_plan = plans_.size();
    plans_.resize(first_plan + forms.size());
    team.run(forms.size(), [&](size_t f) {
        plans_[first_plan + f] = std::make_unique<Plan>(structure_, forms[f].radix, part.group,
                                                        std::min(most_rows, forms[f].n_rows));
    });

    struct Range {
        size_t form;
        size_t first;
        size_t end;
    };
    std::vector<Range> ranges;
    for (size_t f = 0; f < forms.size(); ++f) {
        const size_t n = divide_up(forms[f].n_rows, most_rows);
        for (size_t c = 0; c < n; ++c)
            ranges.push_back({f, forms[f].n_rows * c / n, forms[f].n_rows * (c + 1) / n});
    }
    const size_t first_chunk = chunks_.size();
    chunks_.resize(first_chunk + ranges.size());
    team.run(ranges.size(), [&](size_t c) {
        const auto [form, first, end] = ranges[c];
        const std::span rows = forms[form].rows;
        Storage gathered;
        const Responses responses =
            rows.empty() ? part.responses.rows(first, end - first)
                         : gather(part.responses, rows.subspan(first, end - first), gathered, team);
        Chunk& chunk = chunks_[first_chunk + c];
        chunk.plan = plans_[first_plan + form].get();
        chunk.codes = chunk.plan->encode(responses);
        if (responses.weights != nullptr)
            chunk.weights.assign(responses.weights, responses.weights + responses.n_rows);
    });
}

Expectation Sample::expect(std::span<const double> probabilities, Pass pass, Team& team) const {
    std::vector<double> sums =
        team.sum(chunks_.size(), structure_.n_sums() + 1, [&](size_t c, std::span<double> sum) {
            const auto& [plan, codes, weights] = chunks_[c];
            const bool rough = pass == Pass::kRough && plan->n_items <= kMaxFloatItems;
            if (!rough || !count<float>(*plan, codes, weights, probabilities, true, sum))
                count<double>(*plan, codes, weights, probabilities, pass != Pass::kLikelihood, sum);
        });
    const double log_likelihood = sums.back();
    sums.pop_back();
    return {log_likelihood, std::move(sums)};
}

std::unique_ptr<Source> Sample::subsample(size_t n_rows, uint64_t seed, Team& team) const {
    Random random(seed, n_rows);
    std::vector<Storage> storage(parts_.size());
    std::vector<Part> parts;
    for (const auto& [responses, group] : parts_) {
        // One from each stretch of the file, so that a sorted file gives a stratified sample.
        std::vector<size_t> rows(std::min(responses.n_rows, divide_up(n_rows * responses.n_rows, n_rows_)));
        for (size_t i = 0; i < rows.size(); ++i) {
            const size_t first = responses.n_rows * i / rows.size();
            const size_t length = responses.n_rows * (i + 1) / rows.size() - first;
            rows[i] = first + static_cast<size_t>(random.uniform() * static_cast<double>(length));
        }
        parts.push_back({gather(responses, rows, storage[parts.size()], team), group});
    }
    return std::make_unique<Sample>(structure_, std::move(parts), team, std::move(storage));
}

}  // namespace cogdiag
