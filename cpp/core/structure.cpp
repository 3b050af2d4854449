#include "core/structure.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>
#include <unordered_map>

#include "core/require.hpp"

namespace cogdiag {
namespace {

// EM cannot bring back a class that has reached zero, so all classes together keep this much.
constexpr double kLeastMass = 1e-11;

void free_shares(std::span<const double> counts, std::span<double> shares) {
    const double least =
        kLeastMass * std::reduce(counts.begin(), counts.end(), 1e-100) / static_cast<double>(counts.size());
    std::ranges::transform(counts, shares.begin(), [&](double count) { return count + least; });
    const double total = std::reduce(shares.begin(), shares.end());
    for (double& share : shares) share /= total;
}

}  // namespace

uint32_t Item::cell(Profile profile) const {
    size_t pattern = 0;
    size_t place = 1;
    for (Profile rest = skills; rest != 0; rest &= rest - 1, place *= 2) {
        pattern += ((profile >> std::countr_zero(rest)) & 1) * place;
    }
    return cell_of_pattern[pattern];
}

size_t refine(std::span<uint32_t> parts, std::span<const uint32_t> keys) {
    std::unordered_map<uint64_t, uint32_t> numbers;
    for (size_t i = 0; i < parts.size(); ++i) {
        parts[i] = numbers.try_emplace(uint64_t{parts[i]} << 32 | keys[i], numbers.size()).first->second;
    }
    return numbers.size();
}

Structure::Structure(std::vector<Item> items, std::vector<Block> blocks, const std::vector<Profile>& profiles,
                     StructureOptions options)
    : items_(std::move(items)),
      blocks_(std::move(blocks)),
      options_(std::move(options)),
      classes_(profiles),
      class_of_profile_(profiles.size()) {
    require(!items_.empty() && !profiles.empty() &&
                std::ranges::adjacent_find(profiles, std::greater_equal{}) == profiles.end(),
            "a model needs items, and distinct profiles in rising order");
    Profile used = profiles.back();
    for (const Item& item : items_) {
        used |= item.skills;
        require(item.block < blocks_.size() &&
                    item.cell_of_pattern.size() == size_t{1} << std::popcount(item.skills) &&
                    std::ranges::max(item.cell_of_pattern) < n_cells(item),
                "an item needs a block, and one of its cells for each pattern");
    }
    n_skills_ = std::bit_width(used);
    for (const Block& block : blocks_) offsets_.push_back(offsets_.back() + 2 * block.n_cells());
    require(n_skills_ <= kMaxSkills && n_groups() > 0 && n_groups() <= 100000, "too many skills or groups");
    require(prior().empty() || (prior().size() == class_offset() && are_counts(prior())),
            "expected two pseudo-counts per cell");
    require(!options_.distribution || options_.distribution->profiles() == profiles,
            "the distribution has other profiles");
    std::iota(class_of_profile_.begin(), class_of_profile_.end(), 0);
    if (options_.merge && !options_.distribution) merge_profiles(profiles);
}

void Structure::merge_profiles(const std::vector<Profile>& profiles) {
    Profile told_apart = 0;
    for (const Item& item : items_) {
        const std::set cells(item.cell_of_pattern.begin(), item.cell_of_pattern.end());
        if (cells.size() == item.cell_of_pattern.size()) told_apart |= item.skills;
    }
    std::vector<uint32_t> keys = profiles;
    for (uint32_t& key : keys) key &= told_apart;
    if (keys == profiles) return;
    std::ranges::fill(class_of_profile_, 0);
    refine(class_of_profile_, keys);
    for (const Item& item : items_) {
        if ((item.skills & ~told_apart) == 0) continue;
        std::ranges::transform(profiles, keys.begin(), [&](Profile p) { return item.cell(p); });
        if (refine(class_of_profile_, keys) == profiles.size()) break;
    }
    classes_.clear();
    for (size_t p = 0; p < profiles.size(); ++p) {
        if (class_of_profile_[p] == classes_.size()) classes_.push_back(profiles[p]);
    }
}

size_t Structure::n_group_parameters() const {
    return options_.distribution ? options_.distribution->n_coefficients() : classes_.size();
}

std::vector<double> Structure::to_layout(const Estimates& estimates) const {
    std::vector<double> layout = move_in_layout(estimates);
    require(are_probabilities(estimates.success) && are_probabilities(estimates.proportions) &&
                std::ranges::max(estimates.proportions) > 1e-9,
            "expected probabilities and proportions");
    for (size_t b = 0; b < blocks_.size(); ++b) {
        double* wrong = &layout[offsets_[b]];
        for (size_t cell = 0, n = blocks_[b].n_cells(); cell < n; ++cell) {
            wrong[cell] = possible(1 + wrong[cell]);
            wrong[n + cell] = possible(wrong[n + cell]);
        }
    }
    return layout;
}

std::vector<double> Structure::move_in_layout(const Estimates& move) const {
    size_t n_patterns = 0;
    for (const Item& item : items_) n_patterns += item.cell_of_pattern.size();
    require(
        move.success.size() == n_patterns && move.proportions.size() == n_groups() * class_of_profile_.size(),
        "expected a number per pattern and per profile");
    std::vector<double> layout(size());
    auto success = move.success.begin();
    for (const Item& item : items_) {
        for (const size_t cell : item.cell_of_pattern) {
            layout[offsets_[item.block] + cell] = -*success;
            layout[offsets_[item.block] + n_cells(item) + cell] = *success++;
        }
    }
    auto proportion = move.proportions.begin();
    for (size_t group = 0; group < n_groups(); ++group) {
        for (const size_t c : class_of_profile_) layout[class_offset(group) + c] += *proportion++;
    }
    return layout;
}

Estimates Structure::from_layout(std::span<const double> probabilities) const {
    Estimates estimates;
    for (const Item& item : items_) {
        for (const size_t cell : item.cell_of_pattern) {
            estimates.success.push_back(probabilities[offsets_[item.block] + n_cells(item) + cell]);
        }
    }
    std::vector<double> members(classes_.size());
    for (const size_t c : class_of_profile_) ++members[c];
    for (size_t group = 0; group < n_groups(); ++group) {
        for (const size_t c : class_of_profile_)
            estimates.proportions.push_back(probabilities[class_offset(group) + c] / members[c]);
    }
    return estimates;
}

double Structure::prior_penalty(std::span<const double> probabilities) const {
    double penalty = 0;
    for (size_t i = 0; i < prior().size(); ++i) penalty -= 2 * prior()[i] * std::log(probabilities[i]);
    return penalty;
}

std::vector<std::pair<size_t, size_t>> Structure::ties(std::span<const double> probabilities) const {
    std::vector<std::pair<size_t, size_t>> pairs;
    for (size_t b = 0; b < blocks_.size(); ++b) {
        std::vector<size_t> places(blocks_[b].n_cells());
        std::iota(places.begin(), places.end(), offsets_[b]);
        std::ranges::sort(places, {}, [&](size_t i) { return std::pair(probabilities[i], i); });
        for (size_t c = 1; c < places.size(); ++c) {
            if (probabilities[places[c]] - probabilities[places[c - 1]] < 1e-12)
                pairs.emplace_back(places[c - 1], places[c]);
        }
    }
    return pairs;
}

void Structure::maximise(std::span<const double> counts, Parameters& parameters) const {
    parameters.probabilities.resize(size());
    parameters.coefficients.resize(blocks_.size() + n_groups());
    const std::span probabilities(parameters.probabilities);
    for (size_t b = 0; b < blocks_.size(); ++b) {
        const size_t size = offsets_[b + 1] - offsets_[b];
        blocks_[b].maximise(counts.subspan(offsets_[b], size), probabilities.subspan(offsets_[b], size),
                            parameters.coefficients[b]);
    }
    for (size_t group = 0; group < n_groups(); ++group) {
        const auto class_counts = counts.subspan(class_offset(group), classes_.size());
        const auto shares = probabilities.subspan(class_offset(group), classes_.size());
        if (options_.distribution) {
            options_.distribution->maximise(class_counts, shares,
                                            parameters.coefficients[blocks_.size() + group]);
        } else {
            free_shares(class_counts, shares);
        }
    }
}

}  // namespace cogdiag
