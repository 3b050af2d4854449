// Recursive partitioning: the cells that end above a block's mean are the upper set with the greatest
// surplus over that mean, and a minimum cut finds it.
#include "core/isotonic.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace cogdiag {
namespace {

// Added to every count, so that a cell with no examinees has a rate too.
constexpr double kTrace = 1e-100;

class Partition {
  public:
    Partition(std::span<const double> right, std::span<const double> wrong, std::span<double> rates)
        : right_(right), wrong_(wrong), rates_(rates), surplus_(rates.size()), reached_(rates.size()) {}

    // `arcs` are those within the block, whose rates lie between `floor` and `ceiling`.
    struct Arc : Order {
        double flow;
    };
    void solve(std::span<size_t> block, std::span<Arc> arcs, double floor, double ceiling) {
        if (std::ranges::all_of(arcs, [&](Order arc) { return rates_[arc.low] <= rates_[arc.high]; })) {
            for (const size_t cell : block) rates_[cell] = std::clamp(rates_[cell], floor, ceiling);
            return;
        }
        double right = 0;
        double seen = 0;
        for (const size_t cell : block) {
            right += rates_[cell] * weight(cell);
            seen += weight(cell);
        }
        const double mean = std::clamp(right / seen, floor, ceiling);
        for (const size_t cell : block) surplus_[cell] = (rates_[cell] - mean) * weight(cell);
        cut(block, arcs);

        const auto is_upper = [&](size_t cell) { return reached_[cell] != kUnreached; };
        const auto n_upper =
            static_cast<size_t>(std::ranges::partition(block, is_upper).begin() - block.begin());
        if (n_upper == 0 || n_upper == block.size()) {
            for (const size_t cell : block) rates_[cell] = mean;
            return;
        }
        const auto upper_end = std::ranges::partition(arcs, is_upper, &Order::low).begin();
        const auto lower_end =
            std::partition(upper_end, arcs.end(), [&](Order arc) { return !is_upper(arc.high); });
        solve(block.first(n_upper), {arcs.begin(), upper_end}, mean, ceiling);
        solve(block.subspan(n_upper), {upper_end, lower_end}, floor, mean);
    }

  private:
    // Values of reached_, which otherwise holds the arc that led to the cell.
    static constexpr size_t kUnreached = SIZE_MAX;
    static constexpr size_t kSource = SIZE_MAX - 1;

    [[nodiscard]] double weight(size_t cell) const { return right_[cell] + wrong_[cell] + 2 * kTrace; }

    // Sends surplus up the order to cells in deficit. What the remaining surplus reaches is the upper set.
    void cut(std::span<const size_t> block, std::span<Arc> arcs) {
        for (Arc& arc : arcs) {
            arc.flow = std::max(0.0, std::min(surplus_[arc.low], -surplus_[arc.high]));
            surplus_[arc.low] -= arc.flow;
            surplus_[arc.high] += arc.flow;
        }
        for (size_t sink = search(block, arcs); sink != kUnreached; sink = search(block, arcs)) {
            const auto walk_back = [&](auto visit) {
                size_t cell = sink;
                while (reached_[cell] != kSource) {
                    Arc& arc = arcs[reached_[cell]];
                    visit(arc, arc.high == cell);
                    cell = arc.high == cell ? arc.low : arc.high;
                }
                return cell;
            };
            double amount = -surplus_[sink];
            const size_t source = walk_back(
                [&](const Arc& arc, bool up) { amount = up ? amount : std::min(amount, arc.flow); });
            amount = std::min(amount, surplus_[source]);
            walk_back([&](Arc& arc, bool up) { arc.flow += up ? amount : -amount; });
            surplus_[source] -= amount;
            surplus_[sink] += amount;
        }
    }

    // Returns a cell in deficit that some surplus can reach.
    size_t search(std::span<const size_t> block, std::span<const Arc> arcs) {
        for (const size_t cell : block) reached_[cell] = surplus_[cell] > 0 ? kSource : kUnreached;
        for (bool grew = true; grew;) {
            grew = false;
            for (size_t a = 0; a < arcs.size(); ++a) {
                const bool up = reached_[arcs[a].low] != kUnreached;
                if (up == (reached_[arcs[a].high] != kUnreached) || (!up && arcs[a].flow <= 0)) continue;
                const size_t cell = up ? arcs[a].high : arcs[a].low;
                reached_[cell] = a;
                if (surplus_[cell] < 0) return cell;
                grew = true;
            }
        }
        return kUnreached;
    }

    std::span<const double> right_;
    std::span<const double> wrong_;
    std::span<double> rates_;
    std::vector<double> surplus_;
    std::vector<size_t> reached_;
};

}  // namespace

void isotonic_rates(std::span<const double> right, std::span<const double> wrong,
                    std::span<const Order> order, std::span<double> rates) {
    for (size_t cell = 0; cell < rates.size(); ++cell) {
        rates[cell] = (right[cell] + kTrace) / (right[cell] + wrong[cell] + 2 * kTrace);
    }
    if (std::ranges::none_of(order, [&](Order pair) { return rates[pair.low] > rates[pair.high]; })) return;
    std::vector<size_t> cells(rates.size());
    std::iota(cells.begin(), cells.end(), 0);
    std::vector<Partition::Arc> arcs;
    arcs.reserve(order.size());
    for (const Order pair : order) arcs.push_back({pair, 0.0});
    Partition(right, wrong, rates).solve(cells, arcs, 0, 1);
}

}  // namespace cogdiag
