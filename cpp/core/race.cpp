#include "core/race.hpp"

#include <algorithm>
#include <cmath>
#include <compare>
#include <optional>

namespace cogdiag {

void Race::enter(size_t n, const std::function<Ascent(size_t)>& make) {
    std::vector<std::optional<Runner>> entrants(n);
    team_.run(n, [&](size_t i) { entrants[i] = Runner{make(i), starts_ + i}; });
    for (auto& entrant : entrants) {
        if (entrant) runners_.push_back(std::move(*entrant));
    }
    starts_ += n;
}

void Race::run(RaceRules rules, const std::function<void(double)>& report) {
    const auto running = [&](const Runner& runner) {
        return !(runner.ascent.remaining() < rules.tolerance) && runner.ascent.passes() < max_passes_;
    };
    std::vector<Runner*> active;
    do {
        active.clear();
        for (Runner& runner : runners_) {
            if (running(runner)) active.push_back(&runner);
        }
        const auto advance = [&](size_t i) {
            Runner& runner = *active[i];
            const double before = runner.ascent.deviance();
            for (size_t s = 0; s < rules.round && running(runner); ++s) runner.ascent.step(team_);
            runner.pace =
                running(runner) ? std::max(before - runner.ascent.deviance(), runner.ascent.remaining()) : 0;
        };
        // Side by side, the M-steps are shared out too; but no thread should be left idle through long
        // passes.
        if (active.size() % team_.threads() != 0 && active[0]->ascent.passes_are_long()) {
            for (size_t i = 0; i < active.size(); ++i) advance(i);
        } else {
            team_.run(active.size(), advance);
        }
        thin(rules);
        report(leader().remaining());
    } while (!active.empty());
}

void Race::rank() {
    std::ranges::sort(runners_, [](const Runner& a, const Runner& b) {
        const auto order = std::strong_order(a.ascent.deviance(), b.ascent.deviance());
        return order != 0 ? order < 0 : a.number < b.number;
    });
}

void Race::thin(RaceRules rules) {
    // A runner is kept if this many rounds at its pace would catch the leader.
    constexpr double kHope = 10;
    rank();
    const double best = leader().deviance() + leader().error();
    std::vector<Runner> kept;
    for (Runner& runner : runners_) {
        const auto twin = std::ranges::find_if(
            kept, [&](const Runner& better) { return better.ascent.distance(runner.ascent) < rules.same; });
        if (twin != kept.end()) {
            twin->starts += runner.starts;
        } else if (kept.empty() || runner.ascent.deviance() - best < rules.margin + kHope * runner.pace) {
            kept.push_back(std::move(runner));
        }
    }
    runners_ = std::move(kept);
}

void Race::move_to(const Source& source, size_t most) {
    while (runners_.size() > most) runners_.pop_back();
    for (Runner& runner : runners_) runner.ascent.move_to(source, team_);
}

const Ascent& Race::winner() {
    for (Runner& runner : runners_) runner.ascent.settle(team_);
    rank();
    return leader();
}

size_t Race::agreed(double margin) const {
    size_t n = 0;
    for (const Runner& runner : runners_) {
        if (runner.ascent.deviance() - leader().deviance() < margin + leader().error()) n += runner.starts;
    }
    return n;
}

}  // namespace cogdiag
