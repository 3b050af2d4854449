// A model without its numbers: the items, the permitted profiles and their distribution.
//
// Probabilities and expected counts share one flat layout: for each block its cells' wrong entries and
// then their right ones, and at the end, for each group of examinees, an entry per class. A class is a
// set of profiles that share every item's cell.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/block.hpp"
#include "core/distribution.hpp"
#include "core/profile.hpp"

namespace cogdiag {

struct Item {
    Profile skills;
    size_t block;
    std::vector<uint32_t> cell_of_pattern;  // A pattern is a profile cut down to the item's skills.

    [[nodiscard]] uint32_t cell(Profile profile) const;
};

// A model's numbers as users see them: by pattern, item after item, and by profile, group after group.
struct Estimates {
    std::vector<double> success;
    std::vector<double> proportions;
};

struct Parameters {
    std::vector<double> probabilities;
    std::vector<std::vector<double>>
        coefficients;  // Per block, then per group: where its next M-step starts.
};

struct StructureOptions {
    size_t n_groups = 1;
    std::shared_ptr<const Distribution> distribution;  // Without one, every class has a free proportion.
    std::vector<double> prior;                         // Pseudo-counts for the blocks' part of the layout.
    bool merge = true;  // Whether free proportions are by class, not by profile.
};

class Structure {
  public:
    // The profiles are distinct and in rising order.
    Structure(std::vector<Item> items, std::vector<Block> blocks, const std::vector<Profile>& profiles,
              StructureOptions options);

    [[nodiscard]] const std::vector<Item>& items() const { return items_; }
    [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
    // The first profile of each class.
    [[nodiscard]] const std::vector<Profile>& classes() const { return classes_; }
    [[nodiscard]] const std::vector<double>& prior() const { return options_.prior; }
    [[nodiscard]] size_t n_skills() const { return n_skills_; }
    [[nodiscard]] size_t n_groups() const { return options_.n_groups; }
    [[nodiscard]] bool has_free_proportions() const { return !options_.distribution; }
    [[nodiscard]] size_t n_cells(const Item& item) const { return blocks_[item.block].n_cells(); }
    [[nodiscard]] size_t offset(size_t block) const { return offsets_[block]; }
    [[nodiscard]] size_t class_offset(size_t group = 0) const {
        return offsets_.back() + group * classes_.size();
    }
    [[nodiscard]] size_t size() const { return class_offset(n_groups()); }
    // The layout, and a second entry for each class of each group.
    [[nodiscard]] size_t n_sums() const { return squares_offset(n_groups()); }
    [[nodiscard]] size_t squares_offset(size_t group = 0) const { return size() + group * classes_.size(); }
    // Roughly.
    [[nodiscard]] size_t n_group_parameters() const;
    [[nodiscard]] size_t n_parameters() const {
        return class_offset() / 2 + n_groups() * n_group_parameters();
    }

    [[nodiscard]] std::vector<double> to_layout(const Estimates& estimates) const;
    // The same for a change in the estimates.
    [[nodiscard]] std::vector<double> move_in_layout(const Estimates& move) const;
    // The profiles of a class get equal shares of it.
    [[nodiscard]] Estimates from_layout(std::span<const double> probabilities) const;

    // What the prior adds to the deviance.
    [[nodiscard]] double prior_penalty(std::span<const double> probabilities) const;

    // Pairs of a block's cells that are equally likely to be right, enough to link all such.
    [[nodiscard]] std::vector<std::pair<size_t, size_t>> ties(std::span<const double> probabilities) const;

    // The M-step.
    void maximise(std::span<const double> counts, Parameters& parameters) const;

  private:
    void merge_profiles(const std::vector<Profile>& profiles);

    std::vector<Item> items_;
    std::vector<Block> blocks_;
    StructureOptions options_;
    std::vector<Profile> classes_;
    std::vector<uint32_t> class_of_profile_;
    std::vector<size_t> offsets_{0};
    size_t n_skills_ = 0;
};

// Splits the parts of a partition further by `keys`, and numbers them by first appearance.
// Returns the number of parts.
size_t refine(std::span<uint32_t> parts, std::span<const uint32_t> keys);

}  // namespace cogdiag
