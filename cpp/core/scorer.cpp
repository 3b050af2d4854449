#include "core/scorer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "core/dispatch.hpp"
#include "core/require.hpp"

namespace cogdiag {
namespace {

constexpr double kTie = 1e-9;
constexpr size_t kByteValues = 256;
constexpr size_t kTypicalBatch = 4096;

// Every pattern is a cell, and every profile a class.
Structure unmerged(std::span<const Profile> needs, const std::vector<Profile>& profiles) {
    std::vector<Item> items;
    std::vector<Block> blocks;
    for (const Profile skills : needs) {
        require(std::cmp_less_equal(std::popcount(skills), kMaxItemSkills), "an item has too many skills");
        std::vector<uint32_t> cells(size_t{1} << std::popcount(skills));
        std::iota(cells.begin(), cells.end(), 0);
        blocks.emplace_back(cells.size(), std::vector<Order>{});
        items.push_back({skills, items.size(), std::move(cells)});
    }
    return {std::move(items), std::move(blocks), profiles, {1, nullptr, {}, false}};
}

// Those of an item's skills that change its probability.
Profile effective_skills(const Item& item, std::span<const double> success) {
    Profile effective = 0;
    size_t place = 1;
    for (Profile rest = item.skills; rest != 0; rest &= rest - 1, place *= 2) {
        for (size_t pattern = 0; pattern < item.cell_of_pattern.size(); ++pattern) {
            if (std::abs(success[pattern | place] - success[pattern]) > kTie)
                effective |= Profile{1} << std::countr_zero(rest);
        }
    }
    return effective;
}

}  // namespace

Scorer::Scorer(std::span<const Profile> needs, const std::vector<Profile>& profiles,
               const Estimates& estimates)
    : structure_(unmerged(needs, profiles)),
      probabilities_(structure_.to_layout(estimates)),
      plan_(structure_, std::vector<uint8_t>(needs.size(), 3), kTypicalBatch),
      tables_(plan_, probabilities_),
      flat_tables_(plan_, probabilities_),
      touched_(count_planes(needs.size()) * kByteValues) {
    flat_tables_.set_proportions(std::vector(profiles.size(), 1.0));
    for (const Profile profile : profiles) {
        for (size_t k = 0; k < padded(structure_.n_skills()); ++k) membership_.push_back((profile >> k) & 1);
    }
    for (size_t j = 0; j < needs.size(); ++j) {
        const Item& item = structure_.items()[j];
        const Profile effective = effective_skills(
            item, std::span(probabilities_).subspan(structure_.offset(j) + structure_.n_cells(item)));
        for (size_t byte = 0; byte < kByteValues; ++byte) {
            if (answer_in(static_cast<uint8_t>(byte), j) != kNotGiven)
                touched_[j / kItemsPerPlane * kByteValues + byte] |= effective;
        }
    }
}

size_t Scorer::rows_per_task() const {
    return std::clamp<size_t>((size_t{1} << 21) / plan_.cost, 1, kTypicalBatch);
}

void Scorer::decide_by_thresholds(std::span<const double> thresholds, Diagnosis& diagnosis) const {
    const auto& profiles = structure_.classes();
    Profile mastered = 0;
    for (size_t k = 0; k < thresholds.size(); ++k) {
        const double margin = diagnosis.mastery[k] - thresholds[k];
        mastered |= static_cast<Profile>(margin > kTie) << k;
        diagnosis.decided &= ~(static_cast<Profile>(std::abs(margin) <= kTie) << k);
    }
    if (mastered < profiles.size() && profiles[mastered] == mastered) {
        diagnosis.profile = mastered;
        return;
    }
    diagnosis.profile = static_cast<size_t>(std::ranges::lower_bound(profiles, mastered) - profiles.begin());
    if (diagnosis.profile < profiles.size() && profiles[diagnosis.profile] == mastered) return;
    // The decisions spell a forbidden profile: take the permitted one that overturns the least evidence.
    const auto evidence = [&](Profile profile) {
        double sum = 0;
        for (size_t k = 0; k < thresholds.size(); ++k)
            sum += ((profile >> k) & 1) * (diagnosis.mastery[k] - thresholds[k]);
        return sum;
    };
    diagnosis.profile =
        static_cast<size_t>(std::ranges::max_element(profiles, {}, evidence) - profiles.begin());
}

void Scorer::decide_by_largest(const double* values, Diagnosis& diagnosis) const {
    const auto& profiles = structure_.classes();
    double top = 0;
    for (size_t c = 0; c < profiles.size(); ++c) top = std::max(top, values[c]);
    Profile some = 0;
    Profile all = ~Profile{0};
    size_t first = 0;
    for (size_t c = profiles.size(); c-- > 0;) {
        const Profile tied = -static_cast<Profile>(values[c] >= top * (1 - kTie));
        some |= profiles[c] & tied;
        all &= profiles[c] | ~tied;
        first = tied != 0 ? c : first;
    }
    diagnosis.profile = first;
    diagnosis.decided &= ~(some ^ all);
}

void Scorer::diagnose(Responses responses, Decision decision,
                      const std::function<void(const Diagnosis&)>& consume) const {
    const size_t n_profiles = structure_.classes().size();
    const size_t n_skills = structure_.n_skills();
    const size_t step = padded(n_skills);
    const std::vector<uint8_t> codes = plan_.encode(responses);
    Sweep sweep(tables_, codes, false);
    std::optional<Sweep<double>> flat;
    if (decision.rule == Rule::kMle) flat.emplace(flat_tables_, codes, false);
    std::array<double, kMaxBlock * padded(kMaxSkills)> mastery;
    while (sweep.next() && (!flat || flat->next())) {
        const Posteriors<double>& block = sweep.block();
        std::fill_n(mastery.begin(), block.n_rows * step, 0.0);
        kernels().add_product(mastery.data(), step, {block.joint, block.width, 1}, membership_.data(), step,
                              block.n_rows, step, n_profiles);
        for (size_t i = 0; i < block.n_rows; ++i) {
            const auto chances = std::span(mastery).subspan(i * step, n_skills);
            for (double& chance : chances) chance = std::min(chance * block.scales[i], 1.0);
            Diagnosis diagnosis{
                block.first + i, {block.joint + i * block.width, n_profiles}, block.scales[i], chances, 0, 0};
            for (size_t p = 0; p < responses.n_planes(); ++p)
                diagnosis.decided |= touched_[p * kByteValues + responses.plane(p)[diagnosis.row]];
            if (decision.rule == Rule::kEap) {
                decide_by_thresholds(decision.thresholds, diagnosis);
            } else {
                decide_by_largest((flat ? flat->block() : block).joint + i * block.width, diagnosis);
            }
            consume(diagnosis);
        }
    }
}

// The chance that all the decided skills are right.
double Scorer::chance_of_profile(const Diagnosis& diagnosis) const {
    const auto& profiles = structure_.classes();
    double joint = diagnosis.joint[diagnosis.profile];
    if (diagnosis.decided + 1 != Profile{1} << structure_.n_skills()) {
        joint = 0;
        for (size_t c = 0; c < profiles.size(); ++c) {
            joint += ((profiles[c] ^ profiles[diagnosis.profile]) & diagnosis.decided) == 0
                         ? diagnosis.joint[c]
                         : 0;
        }
    }
    return std::min(joint * diagnosis.scale, 1.0);
}

void Scorer::score(Responses responses, Decision decision, Scores scores, Team& team) const {
    const size_t step = rows_per_task();
    team.run(divide_up(responses.n_rows, step), [&](size_t task) {
        const size_t first = task * step;
        const Responses rows = responses.rows(first, std::min(step, responses.n_rows - first));
        count_answers(rows, scores.answered + first, scores.total + first);
        diagnose(rows, decision, [&](const Diagnosis& diagnosis) {
            const size_t row = first + diagnosis.row;
            const bool scored = scores.answered[row] > 0;
            for (size_t k = 0; k < diagnosis.mastery.size(); ++k) {
                scores.mastery[k * responses.n_rows + row] = scored ? diagnosis.mastery[k] : NAN;
            }
            scores.mastered[row] = structure_.classes()[diagnosis.profile] & diagnosis.decided;
            scores.decided[row] = diagnosis.decided;
            scores.profile_probability[row] = scored ? chance_of_profile(diagnosis) : NAN;
        });
    });
}

}  // namespace cogdiag
