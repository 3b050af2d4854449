#include "core/search.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <optional>

#include "core/ascent.hpp"
#include "core/knob.hpp"
#include "core/random.hpp"

namespace cogdiag {
namespace {

// Success rises with every skill. Odd starts also expect skills to go together, as they mostly do.
std::vector<double> random_counts(const Structure& structure, uint64_t seed, size_t start) {
    Random random(seed, start);
    std::vector<double> counts(structure.size());
    const double wild = start == 0 ? 0 : KNOB("WILD", 1);
    for (size_t j = 0; j < structure.items().size(); ++j) {
        const Item& item = structure.items()[j];
        const auto cells = item.cell_of_pattern();
        const double low = 0.2 + wild * random.uniform(-0.17, 0.17);
        const double high = 0.8 + wild * random.uniform(-0.17, 0.17);
        std::vector<double> lift{0};
        while (lift.size() < cells.size()) {
            const double effect = 1 + wild * random.uniform(-0.95, 0.95);
            for (size_t p = 0, n = lift.size(); p < n; ++p) lift.push_back(lift[p] + effect);
        }
        const double bend = std::exp(wild * KNOB("BEND", 1) * random.uniform(-1, 1));
        for (size_t p = 0; p < cells.size(); ++p) {
            const double success = low + (high - low) * (p == 0 ? 0 : std::pow(lift[p] / lift.back(), bend));
            counts[structure.offset(j) + cells[p]] += 1 - success;
            counts[structure.offset(j) + item.n_cells() + cells[p]] += success;
        }
    }
    const double together = start % 2 == 0 ? KNOB("TOG", 1) * (start == 0 ? 0.7 : random.uniform()) : 0;
    const auto k = static_cast<double>(structure.n_skills());
    std::vector<double> by_count{1};  // Proportional to the chance of one profile with this many skills.
    for (double m = 0; m < k; ++m)
        by_count.push_back(by_count.back() * std::pow((m + 1) / (k - m), together));
    for (size_t c = 0; c < structure.classes().size(); ++c) {
        counts[structure.class_offset() + c] = by_count[std::popcount(structure.classes()[c])] *
                                               std::exp(wild * KNOB("PIW", 1) * random.uniform(-1, 1));
    }
    return counts;
}

struct Runner {
    Ascent ascent;
    size_t starts = 1;       // Those that have merged into this one.
    double pace = INFINITY;  // The fall in deviance over its last round.
};

class Search {
  public:
    Search(const Structure& structure, const SearchOptions& options, Team& team)
        : structure_(structure), options_(options), team_(team) {}

    void launch(const Source& source, size_t n, const std::function<Parameters(size_t)>& start) {
        std::vector<std::optional<Ascent>> ascents(n);
        team_.run(n, [&](size_t i) { ascents[i].emplace(structure_, source, start(i), team_); });
        for (auto& ascent : ascents) runners_.push_back({std::move(*ascent)});
        starts_ += n;
    }

    // Runs until each has arrived, merged into a better one or fallen hopelessly behind.
    void race(double tolerance, double same, double margin, size_t max_passes, size_t round) {
        const auto running = [&](const Runner& r) {
            return !(r.ascent.remaining() < tolerance) && r.ascent.passes() < max_passes;
        };
        for (;;) {
            std::vector<Runner*> active;
            for (Runner& runner : runners_)
                if (running(runner)) active.push_back(&runner);
            if (active.empty()) return;
            team_.run(active.size(), [&](size_t i) {
                Runner& runner = *active[i];
                const double before = runner.ascent.deviance();
                for (size_t s = 0; s < round && running(runner); ++s) runner.ascent.step(team_);
                runner.pace = before - runner.ascent.deviance();
            });
            std::ranges::stable_sort(runners_, {}, [](const Runner& r) { return r.ascent.deviance(); });
            std::vector<Runner> kept;
            for (Runner& runner : runners_) {
                const auto twin = std::ranges::find_if(
                    kept, [&](const Runner& better) { return better.ascent.distance(runner.ascent) < same; });
                if (twin != kept.end()) {
                    twin->starts += runner.starts;
                } else if (kept.empty() || runner.ascent.deviance() - kept[0].ascent.deviance() <
                                               margin + KNOB("HOPE", 10) * std::max(runner.pace, 0.0)) {
                    kept.push_back(std::move(runner));
                }
            }
            runners_ = std::move(kept);
            if (KNOB("RTRACE", 0)) {
                for (auto& r : runners_)
                    std::printf("%.2f(%zu,%zu) ", r.ascent.deviance(), r.starts, r.ascent.passes());
                std::printf("\n");
            }
        }
    }

    size_t agreed(double margin) const {
        size_t n = 0;
        for (const Runner& r : runners_)
            n += r.ascent.deviance() - runners_[0].ascent.deviance() < margin ? r.starts : 0;
        return n;
    }

    Solution run(const Source& source) {
        const size_t n_parameters = structure_.class_offset() / 2 + structure_.classes().size();
        std::vector<std::unique_ptr<Source>> samples;
        const double least = std::max(KNOB("N0", 3000), KNOB("NP", 15) * n_parameters);
        const double ratio = source.n_rows() / least;
        const double levels = ratio < 3 || !options_.initial.empty()
                                  ? 0
                                  : std::ceil(std::log(ratio) / std::log(KNOB("GROW", 20)));
        for (double l = 0; l < levels; ++l)
            samples.push_back(source.subsample(least * std::pow(ratio, l / levels), options_.seed, team_));
        const Source& first = samples.empty() ? source : *samples[0];
        const bool whole = samples.empty();

        launch(first, options_.initial.size(), [&](size_t i) {
            Parameters start;
            structure_.maximise(structure_.to_layout(options_.initial[i]), start);
            return start;
        });
        const size_t affordable = KNOB("BUDGET", 1e8) / first.cost();
        const size_t most =
            options_.automatic ? std::clamp<size_t>(affordable, 2, KNOB("MOST", 64)) : options_.starts;
        size_t drawn = 0;
        size_t batch =
            options_.automatic ? std::min<size_t>(most, whole ? KNOB("BATCH", 12) : KNOB("SBATCH", 6)) : most;
        const double noise = whole ? 0 : KNOB("NOISE", 0.02) * n_parameters;
        do {
            launch(first, batch, [&](size_t i) {
                Parameters start;
                structure_.maximise(random_counts(structure_, options_.seed, drawn + i), start);
                return start;
            });
            drawn += batch;
            race(whole ? std::max(options_.tolerance, KNOB("STOL", 0.003)) : noise * KNOB("LTOL", 0.03),
                 whole ? KNOB("SAME", 1) : KNOB("SSAME", 0.5) * n_parameters, 0.05 + noise,
                 options_.max_passes, KNOB("ROUND", 6));
            batch = std::min(drawn, most - drawn);
        } while (batch > 0 && agreed(0.05 + noise) < KNOB("AGREE", 0.6) * starts_);
        for (size_t l = 1; l <= samples.size(); ++l) {
            const Source& next = l < samples.size() ? *samples[l] : source;
            if (runners_.size() > 3) runners_.erase(runners_.begin() + 3, runners_.end());
            for (Runner& runner : runners_) {
                runner.ascent.move_to(next, team_);
                runner.pace = INFINITY;
            }
            if (l < samples.size())
                race(noise * KNOB("LTOL", 0.03), KNOB("SSAME", 0.5) * n_parameters, noise,
                     options_.max_passes, 2);
            else
                race(options_.tolerance, KNOB("SSAME", 0.5) * n_parameters, 0.05, options_.max_passes, 2);
        }
        race(options_.tolerance, KNOB("SAME", 1), 0.05, options_.max_passes, 2);
        const Ascent& best = runners_[0].ascent;
        return {structure_.from_layout(best.probabilities()),
                best.deviance(),
                best.remaining(),
                best.remaining() < options_.tolerance,
                best.passes(),
                starts_,
                agreed(0.05)};
    }

  private:
    const Structure& structure_;
    const SearchOptions& options_;
    Team& team_;
    std::vector<Runner> runners_;
    size_t starts_ = 0;
};

}  // namespace

Solution search(const Structure& structure, const Source& source, const SearchOptions& options, Team& team) {
    return Search(structure, options, team).run(source);
}

}  // namespace cogdiag
