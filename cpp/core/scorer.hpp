// From answers to skill profiles. A scorer never changes, so threads can share one, and an examinee's
// result does not depend on who else is scored in the same call.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/sweep.hpp"

namespace cogdiag {

enum class Rule : uint8_t { kEap, kMap, kMle };

struct Decision {
    Rule rule;
    std::span<const double> thresholds;  // Per skill, for EAP.
};

struct Diagnosis {
    size_t row;
    std::span<const double> joint;  // Times `scale`, the posterior over the profiles.
    double scale;
    std::span<const double> mastery;
    size_t profile;   // Its place in the list; ties go to the earliest.
    Profile decided;  // The skills that the answers touch, and that no tie leaves open.
};

// Arrays with an entry per examinee; `mastery` has one such array per skill.
struct Scores {
    double* mastery;
    Profile* mastered;
    Profile* decided;
    double* profile_probability;
    int32_t* answered;
    int32_t* total;
};

class Scorer {
  public:
    // `needs` has each item's skills.
    Scorer(std::span<const Profile> needs, const std::vector<Profile>& profiles, const Estimates& estimates);
    Scorer(const Scorer&) = delete;
    Scorer& operator=(const Scorer&) = delete;

    [[nodiscard]] const Structure& structure() const { return structure_; }
    [[nodiscard]] const std::vector<double>& probabilities() const { return probabilities_; }
    [[nodiscard]] const Tables<double>& tables() const { return tables_; }
    // A number of examinees that makes a short task.
    [[nodiscard]] size_t rows_per_task() const;

    void diagnose(Responses responses, Decision decision,
                  const std::function<void(const Diagnosis&)>& consume) const;
    void score(Responses responses, Decision decision, Scores scores, Team& team) const;

  private:
    void decide_by_thresholds(std::span<const double> thresholds, Diagnosis& diagnosis) const;
    void decide_by_largest(const double* values, Diagnosis& diagnosis) const;
    [[nodiscard]] double chance_of_profile(const Diagnosis& diagnosis) const;

    Structure structure_;
    std::vector<double> probabilities_;
    Plan plan_;
    Tables<double> tables_;
    Tables<double> flat_tables_;      // With equal proportions, for MLE.
    std::vector<double> membership_;  // Profiles by skills, padded.
    std::vector<Profile> touched_;    // By plane and byte: the skills that bear on the answers given.
};

}  // namespace cogdiag
