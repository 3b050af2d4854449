#include "core/sample.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/forms.hpp"
#include "core/random.hpp"
#include "core/sweep.hpp"

namespace cogdiag {
namespace {

// Each chunk builds its own tables, so it must be long enough to pay for them; there must also be enough
// chunks to share out. Neither may depend on the number of threads.
size_t rows_per_chunk(size_t n_rows, size_t n_classes) {
    const double paying = 36000 / std::sqrt(static_cast<double>(n_classes));
    return std::max(
        {size_t{32}, static_cast<size_t>(paying), std::min(n_rows / 128, 4 * static_cast<size_t>(paying))});
}

}  // namespace

Sample::Sample(const Structure& structure, Responses responses, Team& team, std::vector<uint8_t> storage)
    : structure_(structure), storage_(std::move(storage)), responses_(responses) {
    std::vector<Form> forms = find_forms(responses, team);
    // Those who answered nothing would only hold the proportions back.
    std::erase_if(forms, [](const Form& form) { return std::ranges::max(form.radix) == 0; });
    const size_t most_rows = rows_per_chunk(responses.n_rows, structure.classes().size());
    plans_.resize(forms.size());
    team.run(forms.size(), [&](size_t f) {
        plans_[f] = std::make_unique<Plan>(structure, forms[f].radix, std::min(most_rows, forms[f].n_rows));
    });

    std::vector<std::pair<size_t, size_t>> ranges;
    for (size_t f = 0; f < forms.size(); ++f) {
        const size_t n = divide_up(forms[f].n_rows, most_rows);
        for (size_t c = 0; c < n; ++c) {
            chunks_.push_back({f, {}});
            ranges.emplace_back(forms[f].n_rows * c / n, forms[f].n_rows * (c + 1) / n);
        }
    }
    team.run(chunks_.size(), [&](size_t c) {
        const auto [first, end] = ranges[c];
        const std::span rows(forms[chunks_[c].form].rows);
        std::vector<uint8_t> gathered;
        chunks_[c].codes = plans_[chunks_[c].form]->encode(
            rows.empty() ? responses.rows(first, end - first)
                         : gather(responses, rows.subspan(first, end - first), gathered));
    });
}

double Sample::cost() const {
    size_t cost = 0;
    for (const Chunk& chunk : chunks_) {
        const Plan& plan = *plans_[chunk.form];
        cost += chunk.codes.size() / plan.n_leaves * plan.cost + 2 * plan.table_size;
    }
    return static_cast<double>(cost);
}

Expectation Sample::expect(std::span<const double> probabilities, Team& team) const {
    std::vector<double> sums =
        team.sum(chunks_.size(), structure_.size() + 1, [&](size_t c, std::span<double> sum) {
            const Tables tables(*plans_[chunks_[c].form], probabilities);
            Sweep sweep(tables, chunks_[c].codes, true);
            while (sweep.next()) {
                const Posteriors& block = sweep.block();
                sum.back() += std::reduce(block.log_likelihoods, block.log_likelihoods + block.n_rows);
                sweep.count();
            }
            sweep.fold(sum);
        });
    const double log_likelihood = sums.back();
    sums.pop_back();
    return {log_likelihood, std::move(sums)};
}

std::unique_ptr<Source> Sample::subsample(size_t n_rows, uint64_t seed, Team& team) const {
    // One from each stretch of the file, so that a sorted file gives a stratified sample.
    Random random(seed, n_rows);
    std::vector<size_t> rows(n_rows);
    for (size_t i = 0; i < n_rows; ++i) {
        const size_t first = responses_.n_rows * i / n_rows;
        const size_t length = responses_.n_rows * (i + 1) / n_rows - first;
        rows[i] = first + static_cast<size_t>(random.uniform() * static_cast<double>(length));
    }
    std::vector<uint8_t> storage;
    const Responses picked = gather(responses_, rows, storage);
    return std::make_unique<Sample>(structure_, picked, team, std::move(storage));
}

}  // namespace cogdiag
