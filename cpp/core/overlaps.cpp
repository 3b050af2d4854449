#include "core/overlaps.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/require.hpp"

namespace cogdiag {
namespace {

constexpr size_t kMostItems = 200;  // Their table takes 550 MB.

// The weight of those who missed all of four items, which need not differ.
class Missed {
  public:
    Missed(const bool* given, size_t n_items, std::span<const double> weights, Team& team) {
        for (size_t j = 0; j <= n_items; ++j) {
            second_[j] = j * (j + 1) / 2;
            third_[j] = second_[j] * (j + 2) / 3;
            fourth_[j] = third_[j] * (j + 3) / 4;
        }
        sums_.resize(fourth_[n_items]);
        // A task has all the entries with one last item: no other writes there, and they fit the cache.
        team.run(n_items, [&](size_t task) {
            const size_t last = n_items - 1 - task;
            std::array<size_t, kMostItems> items{};
            for (size_t row = 0; row < weights.size(); ++row) {
                const bool* own = given + row * n_items;
                if (own[last]) continue;
                size_t n = 0;
                for (size_t j = 0; j <= last; ++j) {
                    items[n] = j;
                    n += static_cast<size_t>(!own[j]);
                }
                add(std::span(items).first(n), weights[row]);
                if (row % 4096 == 0) team.check();
            }
        });
    }

    [[nodiscard]] double of(Pair a, Pair b) const {
        const auto [lowest, x] = std::minmax(a.low, b.low);
        const auto [y, highest] = std::minmax(a.high, b.high);
        return sums_[fourth_[highest] + third_[std::max(x, y)] + second_[std::min(x, y)] + lowest];
    }

  private:
    // To each choice of four that holds the last of these items.
    void add(std::span<const size_t> items, double weight) {
        for (size_t c = 0; c < items.size(); ++c) {
            for (size_t b = 0; b <= c; ++b) {
                double* sums = &sums_[fourth_[items.back()] + third_[items[c]] + second_[items[b]]];
                for (size_t a = 0; a <= b; ++a) sums[items[a]] += weight;
            }
        }
    }

    // What an item adds to an entry's place, by its rank among the four.
    std::array<size_t, kMostItems + 1> second_{}, third_{}, fourth_{};
    std::vector<double> sums_;
};

}  // namespace

// Both of a pair were given if neither was missed: everyone, less those who missed each, plus those who
// missed both.
void sum_overlaps(const bool* given, size_t n_items, std::span<const double> weights,
                  std::span<const Pair> pairs, double* out, Team& team) {
    require(n_items <= kMostItems &&
                std::ranges::all_of(pairs,
                                    [&](Pair pair) { return pair.low <= pair.high && pair.high < n_items; }),
            "expected pairs of up to 200 items, each in order");
    const Missed missed(given, n_items, weights, team);
    const size_t n = pairs.size();
    // Among some examinees, for each pair: those who were given it.
    const auto add_given = [&](double everyone, auto who_missed, double* row) {
        std::vector<double> alone(n_items);
        for (size_t j = 0; j < n_items; ++j) alone[j] = who_missed(Pair{j, j});
        for (size_t p = 0; p < n; ++p)
            row[p] += everyone - alone[pairs[p].low] - alone[pairs[p].high] + who_missed(pairs[p]);
    };
    const auto add_given_without = [&](Pair lost, double* row) {
        add_given(missed.of(lost, lost), [&](Pair pair) { return missed.of(lost, pair); }, row);
    };
    std::vector<double> all(n);
    add_given(
        std::reduce(weights.begin(), weights.end()), [&](Pair pair) { return missed.of(pair, pair); },
        all.data());
    std::vector<double> without(n_items * n);
    team.run(n_items, [&](size_t j) { add_given_without({j, j}, without.data() + j * n); });
    team.run(n, [&](size_t r) {
        const auto [low, high] = pairs[r];
        for (size_t p = 0; p < n; ++p) out[r * n + p] = all[p] - without[low * n + p] - without[high * n + p];
        add_given_without(pairs[r], out + r * n);
    });
}

}  // namespace cogdiag
