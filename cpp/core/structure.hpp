// A model without its numbers: the items and the permitted profiles.
//
// Probabilities and expected counts share one flat layout: for each item its cells' wrong entries and
// then their right ones, and at the end one entry per class. A class is a set of profiles that share
// every item's cell.
#pragma once

#include <span>
#include <vector>

#include "core/item.hpp"

namespace cogdiag {

// A model's numbers as users see them: by pattern, item after item, and by profile.
struct Estimates {
    std::vector<double> success;
    std::vector<double> proportions;
};

struct Parameters {
    std::vector<double> probabilities;
    std::vector<std::vector<double>> coefficients;  // Per item: where its next M-step starts.
};

class Structure {
  public:
    // The profiles are distinct and in rising order. Without `merge`, each is a class of its own.
    Structure(std::vector<Item> items, const std::vector<Profile>& profiles, bool merge);

    [[nodiscard]] const std::vector<Item>& items() const { return items_; }
    // The first profile of each class.
    [[nodiscard]] const std::vector<Profile>& classes() const { return classes_; }
    [[nodiscard]] size_t n_skills() const { return n_skills_; }
    // Where an item starts in the layout; the classes start where one more item would.
    [[nodiscard]] size_t offset(size_t item) const { return offsets_[item]; }
    [[nodiscard]] size_t class_offset() const { return offsets_.back(); }
    [[nodiscard]] size_t size() const { return class_offset() + classes_.size(); }
    [[nodiscard]] size_t n_profiles() const { return class_of_profile_.size(); }

    [[nodiscard]] std::vector<double> to_layout(const Estimates& estimates) const;
    // The profiles of a class get equal shares of it.
    [[nodiscard]] Estimates from_layout(std::span<const double> probabilities) const;

    // The M-step.
    void maximise(std::span<const double> counts, Parameters& parameters) const;

  private:
    std::vector<Item> items_;
    std::vector<Profile> classes_;
    std::vector<uint32_t> class_of_profile_;
    std::vector<size_t> offsets_;
    size_t n_skills_ = 0;
};

// Splits the parts of a partition further by `keys`, and numbers them by first appearance.
// Returns the number of parts.
size_t refine(std::span<uint32_t> parts, std::span<const uint32_t> keys);

}  // namespace cogdiag
