#include "core/structure.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <stdexcept>
#include <unordered_map>

namespace cogdiag {
namespace {

// EM cannot bring back a class that has reached zero, so all classes together keep this much.
constexpr double kLeastMass = 1e-11;

}  // namespace

size_t refine(std::span<uint32_t> parts, std::span<const uint32_t> keys) {
    std::unordered_map<uint64_t, uint32_t> numbers;
    for (size_t i = 0; i < parts.size(); ++i) {
        parts[i] = numbers.try_emplace(uint64_t{parts[i]} << 32 | keys[i], numbers.size()).first->second;
    }
    return numbers.size();
}

Structure::Structure(std::vector<Item> items, const std::vector<Profile>& profiles, bool merge)
    : items_(std::move(items)), class_of_profile_(profiles.size()), offsets_{0} {
    if (items_.empty() || profiles.empty() || std::bit_width(profiles.back()) > kMaxSkills ||
        std::ranges::adjacent_find(profiles, std::greater_equal{}) != profiles.end()) {
        throw std::invalid_argument("a model needs items, and distinct profiles in rising order");
    }
    Profile used = profiles.back();
    Profile told_apart = 0;
    for (const Item& item : items_) {
        offsets_.push_back(offsets_.back() + 2 * item.n_cells());
        used |= item.skills();
        if (item.n_cells() == item.cell_of_pattern().size()) told_apart |= item.skills();
    }
    n_skills_ = std::bit_width(used);

    std::vector<uint32_t> keys = profiles;
    if (merge) std::ranges::transform(keys, keys.begin(), [&](Profile p) { return p & told_apart; });
    if (keys == profiles) {
        std::iota(class_of_profile_.begin(), class_of_profile_.end(), 0);
        classes_ = profiles;
        return;
    }
    refine(class_of_profile_, keys);
    for (const Item& item : items_) {
        if ((item.skills() & ~told_apart) == 0) continue;
        std::ranges::transform(profiles, keys.begin(), [&](Profile p) { return item.cell(p); });
        if (refine(class_of_profile_, keys) == profiles.size()) break;
    }
    for (size_t p = 0; p < profiles.size(); ++p) {
        if (class_of_profile_[p] == classes_.size()) classes_.push_back(profiles[p]);
    }
}

std::vector<double> Structure::to_layout(const Estimates& estimates) const {
    size_t n_patterns = 0;
    for (const Item& item : items_) n_patterns += item.cell_of_pattern().size();
    const auto is_probability = [](double p) { return p >= 0 && p <= 1; };
    if (estimates.success.size() != n_patterns || estimates.proportions.size() != n_profiles() ||
        !std::ranges::all_of(estimates.success, is_probability) ||
        !std::ranges::all_of(estimates.proportions, is_probability) ||
        std::ranges::max(estimates.proportions) < 1e-9) {
        throw std::invalid_argument("expected a probability per pattern and a proportion per profile");
    }
    // A published 0 or 1 must not make a real answer impossible.
    constexpr double kImpossible = 1e-30;
    std::vector<double> layout(size());
    auto success = estimates.success.begin();
    for (size_t j = 0; j < items_.size(); ++j) {
        for (const size_t cell : items_[j].cell_of_pattern()) {
            layout[offsets_[j] + cell] = std::max(1 - *success, kImpossible);
            layout[offsets_[j] + items_[j].n_cells() + cell] = std::max(*success++, kImpossible);
        }
    }
    for (size_t p = 0; p < n_profiles(); ++p)
        layout[class_offset() + class_of_profile_[p]] += estimates.proportions[p];
    return layout;
}

Estimates Structure::from_layout(std::span<const double> probabilities) const {
    Estimates estimates;
    for (size_t j = 0; j < items_.size(); ++j) {
        for (const size_t cell : items_[j].cell_of_pattern()) {
            estimates.success.push_back(probabilities[offsets_[j] + items_[j].n_cells() + cell]);
        }
    }
    std::vector<double> members(classes_.size());
    for (const size_t c : class_of_profile_) ++members[c];
    for (const size_t c : class_of_profile_)
        estimates.proportions.push_back(probabilities[class_offset() + c] / members[c]);
    return estimates;
}

void Structure::maximise(std::span<const double> counts, Parameters& parameters) const {
    parameters.probabilities.resize(size());
    parameters.coefficients.resize(items_.size());
    const std::span probabilities(parameters.probabilities);
    for (size_t j = 0; j < items_.size(); ++j) {
        const size_t size = offsets_[j + 1] - offsets_[j];
        items_[j].maximise(counts.subspan(offsets_[j], size), probabilities.subspan(offsets_[j], size),
                           parameters.coefficients[j]);
    }
    const auto class_counts = counts.subspan(class_offset());
    const double total = std::reduce(class_counts.begin(), class_counts.end());
    const double least = kLeastMass / static_cast<double>(classes_.size());
    std::ranges::transform(class_counts, &probabilities[class_offset()],
                           [&](double count) { return count / total * (1 - kLeastMass) + least; });
}

}  // namespace cogdiag
