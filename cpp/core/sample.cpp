#include "core/sample.hpp"

#include <algorithm>
#include <cmath>

#include "core/buffer.hpp"
#include "core/forms.hpp"
#include "core/random.hpp"

namespace cogdiag {
namespace {

// Each chunk builds its own tables, so it must be long enough to pay for them; there must also be enough
// chunks to share out: a few under 128, as rounding adds some. Neither may depend on the number of threads.
size_t rows_per_chunk(size_t n_rows, size_t n_classes) {
    const auto paying =
        static_cast<size_t>(std::max(36000 / std::sqrt(static_cast<double>(n_classes)), 128.0));
    return std::clamp(n_rows / 120, paying, 4 * paying);
}

// Those, of any group, who were given the same items.
struct Takers {
    std::vector<uint8_t> radix;
    std::vector<Stretch> stretches;
};

void add_takers(std::vector<Takers>& all, const Form& form, const Part& part) {
    // Those who answered nothing would only hold the proportions back.
    if (std::ranges::max(form.radix) == 0) return;
    auto same = std::ranges::find(all, form.radix, &Takers::radix);
    if (same == all.end()) same = all.insert(same, {form.radix, {}});
    same->stretches.push_back({part, form.rows});
}

}  // namespace

Sample::Sample(const Structure& structure, std::vector<Part> parts, Team& team, std::vector<Storage> storage)
    : structure_(structure), storage_(std::move(storage)), parts_(std::move(parts)) {
    std::vector<Buffer<size_t>> orders;
    std::vector<Takers> takers;
    for (const Part& part : parts_) {
        n_rows_ += part.responses.n_rows;
        for (const Form& form : find_forms(part.responses, orders.emplace_back(0), team))
            add_takers(takers, form, part);
    }
    const size_t most_rows = rows_per_chunk(n_rows_, structure_.classes().size());
    plans_.resize(takers.size());
    team.run(takers.size(), [&](size_t f) {
        const size_t n_rows = std::min(most_rows, count_rows(takers[f].stretches));
        plans_[f] = std::make_unique<Plan>(structure_, takers[f].radix, n_rows);
    });
    std::vector<std::pair<const Plan*, std::vector<Stretch>>> lots;
    for (size_t f = 0; f < takers.size(); ++f) {
        for (auto& lot : cut_evenly(takers[f].stretches, most_rows))
            lots.emplace_back(plans_[f].get(), std::move(lot));
    }
    chunks_.resize(lots.size());
    team.run(lots.size(), [&](size_t c) { chunks_[c] = Chunk(*lots[c].first, lots[c].second, team); });
    for (const Chunk& chunk : chunks_) cost_ += static_cast<double>(chunk.cost());
}

Expectation Sample::expect(std::span<const double> probabilities, Pass pass, Team& team) const {
    std::vector<double> sums = team.sum(
        chunks_.size(), structure_.n_sums() + 1,
        [&](size_t c, std::span<double> sum) { chunks_[c].expect(structure_, probabilities, pass, sum); });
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
