// Several ascents side by side. Small problems spread them over the threads; a lone one spreads its passes.
#pragma once

#include <functional>
#include <vector>

#include "core/ascent.hpp"

namespace cogdiag {

// All in units of deviance.
struct RaceRules {
    double tolerance;  // A runner with less than this to gain has arrived.
    double same;       // Runners that come this near are one.
    double margin;     // An arrived runner within this of the leader agrees with it.
    size_t round;      // The steps between comparisons.
};

class Race {
  public:
    Race(size_t max_passes, Team& team) : max_passes_(max_passes), team_(team) {}

    void enter(size_t n, const std::function<Ascent(size_t)>& make);

    // Goes on until each runner has arrived, merged into a better one or fallen hopelessly behind.
    // `report` hears the leader's remaining gain.
    void run(RaceRules rules, const std::function<void(double)>& report);

    // Takes the best few on to more examinees.
    void move_to(const Source& source, size_t most);

    // The leader by exact deviances.
    const Ascent& winner();

    [[nodiscard]] const Ascent& leader() const { return runners_.front().ascent; }
    [[nodiscard]] size_t starts() const { return starts_; }
    [[nodiscard]] size_t agreed(double margin) const;

  private:
    struct Runner {
        Ascent ascent;
        size_t number;
        size_t starts = 1;  // Itself, and those that have merged into it.
        double pace = 0;    // The fall in deviance over its last round; 0 once it has arrived.
    };

    void rank();
    void thin(RaceRules rules);

    size_t max_passes_;
    Team& team_;
    std::vector<Runner> runners_;
    size_t starts_ = 0;
};

}  // namespace cogdiag
