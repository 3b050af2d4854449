#include "core/search.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/race.hpp"
#include "core/starts.hpp"

namespace cogdiag {
namespace {

constexpr double kAgreement = 0.05;  // Deviances this close are one optimum.
constexpr double kSamePoint = 1;     // In Ascent::distance.
constexpr double kBudget = 1e8;      // On Source::cost, for one pass of every start.
constexpr double kMostStarts = 96;
constexpr size_t kCarried = 3;  // Runners that go on from a subsample.
// Starts differ in their barrier too: a high one finds broad optima, and a low one those on a boundary.
constexpr std::array kBarriers = {1.0, 0.1, 3.0, 0.01};

class Search {
  public:
    Search(const Structure& structure, const Source& source, const SearchOptions& options, Team& team)
        : structure_(structure),
          source_(source),
          options_(options),
          team_(team),
          race_(options.max_passes, team),
          n_parameters_(static_cast<double>(structure.n_parameters())) {}

    Solution run() {
        const auto samples = draw_subsamples();
        if (options_.starts != 0) explore(samples.empty() ? source_ : *samples.front());
        for (size_t level = 1; level <= samples.size(); ++level) {
            race_.move_to(level < samples.size() ? *samples[level] : source_, kCarried);
            if (level < samples.size()) race_.run(subsample_rules(2), [](double) {});
        }
        done_ = samples.empty() ? done_ : 0.2;
        if (!samples.empty()) finish({options_.tolerance, subsample_rules(2).same, kAgreement, 2});

        std::vector<std::vector<double>> axes;
        axes.reserve(options_.axes.size());
        for (const Estimates& axis : options_.axes) axes.push_back(structure_.move_in_layout(axis));
        std::vector<double> deviances(options_.initial.size());
        race_.enter(deviances.size(), [&](size_t i) {
            Ascent ascent = ascend(source_, structure_.to_layout(options_.initial[i]),
                                   is_large() ? kNearBarrier : kBarriers[1], axes);
            deviances[i] = ascent.deviance() - ascent.error();
            return ascent;
        });
        const RaceRules rules{options_.tolerance, kSamePoint, kAgreement, 4};
        finish(rules);
        if (!options_.with_deviance) return solution(race_.leader().next(), NAN);
        // The barrier may have led away from a given start; without one, no step loses.
        const auto best_given = std::ranges::min_element(deviances);
        if (best_given != deviances.end() && *best_given < race_.winner().deviance()) {
            const Estimates& given = options_.initial[static_cast<size_t>(best_given - deviances.begin())];
            race_.enter(1, [&](size_t) { return ascend(source_, structure_.to_layout(given), 0); });
            finish(rules);
        }
        const Ascent& best = race_.winner();
        return solution(best.probabilities(),
                        best.deviance() - structure_.prior_penalty(best.probabilities()));
    }

  private:
    [[nodiscard]] Solution solution(std::span<const double> probabilities, double deviance) const {
        const Ascent& best = race_.leader();
        return {structure_.from_layout(probabilities),
                deviance,
                best.remaining(),
                best.remaining() < options_.tolerance,
                best.passes(),
                race_.starts(),
                race_.agreed(kAgreement)};
    }

    // The fewest examinees that can tell optima apart.
    [[nodiscard]] double least_rows() const {
        const auto further =
            static_cast<double>((structure_.n_groups() - 1) * structure_.n_group_parameters());
        return std::max({3000.0, 15 * (n_parameters_ - further), 10 * further});
    }
    [[nodiscard]] bool is_large() const { return static_cast<double>(source_.n_rows()) >= 3 * least_rows(); }

    // Their sizes rise by equal factors.
    [[nodiscard]] std::vector<std::unique_ptr<Source>> draw_subsamples() const {
        const double least = least_rows();
        const double ratio = static_cast<double>(source_.n_rows()) / least;
        std::vector<std::unique_ptr<Source>> samples;
        if (!is_large() || options_.starts == 0) return samples;
        const auto levels = static_cast<int>(std::ceil(std::log(ratio) / std::log(20)));
        for (int level = 0; level < levels; ++level) {
            const double size = least * std::pow(ratio, static_cast<double>(level) / levels);
            samples.push_back(source_.subsample(static_cast<size_t>(size), options_.seed, team_));
        }
        return samples;
    }

    // On a subsample, differences that are small beside its sampling error mean nothing.
    [[nodiscard]] RaceRules subsample_rules(size_t round) const {
        return {0.005 * n_parameters_, 0.5 * n_parameters_, 0.05 * n_parameters_, round};
    }

    [[nodiscard]] Ascent ascend(const Source& source, std::span<const double> start, double barrier,
                                Axes axes = {}) const {
        Parameters parameters;
        structure_.maximise(start, parameters);
        return {structure_, source, std::move(parameters), barrier, team_, axes};
    }

    // Runs batches of starts, each as large as all before it, until nearly all agree.
    void explore(const Source& sample) {
        const bool whole = &sample == &source_;
        const RaceRules rules =
            whole ? RaceRules{std::max(options_.tolerance, kAgreement / 16), kSamePoint, kAgreement, 6}
                  : subsample_rules(6);
        const auto affordable = static_cast<size_t>(std::clamp(kBudget / sample.cost(), 2.0, kMostStarts));
        const size_t most = options_.starts.value_or(affordable);
        for (size_t batch = whole ? 12 : 6; race_.starts() < most;
             batch = std::min<size_t>(race_.starts(), 24)) {
            const size_t first = race_.starts();
            const std::vector<double> best =
                first == 0 ? std::vector<double>{} : race_.leader().probabilities();
            race_.enter(std::min(batch, most - first), [&](size_t i) {
                Random random(options_.seed, first + i);
                std::vector<double> start = draw_start(structure_, first + i == 0 ? 0 : 1, random);
                // Where optima are many, better ones lie near good ones: some starts set out part way there.
                const double pull = i % 3 == 0 ? 0 : random.uniform(0.2, 0.7);
                for (size_t p = 0; p < best.size(); ++p) start[p] += pull * (best[p] - start[p]);
                return ascend(sample, start, kBarriers[(first + i) % kBarriers.size()]);
            });
            race_.run(rules, [](double) {});
            report((whole ? 0.8 : 0.2) * static_cast<double>(race_.starts()) / static_cast<double>(most));
            const auto agreed = static_cast<double>(race_.agreed(rules.margin));
            if (!options_.starts && agreed > 0.8 * static_cast<double>(race_.starts())) return;
        }
    }

    void finish(RaceRules rules) {
        // The remaining gain falls about geometrically.
        const double from = done_;
        const double span = std::log(std::max(n_parameters_ / rules.tolerance, 10.0));
        race_.run(rules, [&](double remaining) {
            report(from + (1 - from) * (1 - std::log(std::max(remaining / rules.tolerance, 1.0)) / span));
        });
    }

    void report(double done) { options_.report(done_ = std::max(done_, done)); }

    const Structure& structure_;
    const Source& source_;
    const SearchOptions& options_;
    Team& team_;
    Race race_;
    double n_parameters_;
    double done_ = 0;
};

}  // namespace

Solution search(const Structure& structure, const Source& source, const SearchOptions& options, Team& team) {
    return Search(structure, source, options, team).run();
}

}  // namespace cogdiag
