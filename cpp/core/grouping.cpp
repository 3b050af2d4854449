#include "core/grouping.hpp"

#include <algorithm>
#include <numeric>

#include "core/buffer.hpp"
#include "core/require.hpp"

namespace cogdiag {
namespace {

// Not 0 for those who count.
std::vector<uint8_t> mark_counted(Responses responses) {
    const size_t n = responses.n_rows;
    std::vector<uint8_t> marks(n);
    uint8_t* mark = marks.data();
    for (size_t p = 0; p < responses.n_planes(); ++p) {
        const size_t n_items = std::min(kItemsPerPlane, responses.n_items - p * kItemsPerPlane);
        const auto gaps = static_cast<uint8_t>(kGapBits >> (2 * (kItemsPerPlane - n_items)));
        const uint8_t* plane = responses.plane(p);
        for (size_t i = 0; i < n; ++i) mark[i] |= static_cast<uint8_t>(~plane[i] & gaps);
    }
    if (const double* weights = responses.weights) {
        for (size_t i = 0; i < n; ++i) mark[i] = weights[i] > 0 ? mark[i] : 0;
    }
    return marks;
}

}  // namespace

Grouping::Grouping(Responses responses, const int16_t* groups, size_t n_groups, Team& team)
    : blocks_(divide_up(responses.n_rows, kBlockRows)) {
    team.run(blocks_.size(), [&](size_t b) {
        const size_t first = b * kBlockRows;
        blocks_[b] = sort(responses.rows(first, std::min(kBlockRows, responses.n_rows - first)),
                          groups == nullptr ? nullptr : groups + first, n_groups);
    });
    size_t end = 0;
    for (size_t group = 0; group < n_groups; ++group) {
        for (SortedBlock& block : blocks_) {
            block.runs[group].start = end;
            end += block.runs[group].length;
        }
        ends_.push_back(end);
    }
}

Grouping::SortedBlock Grouping::sort(Responses block, const int16_t* groups, size_t n_groups) {
    const std::vector<uint8_t> counted = mark_counted(block);
    SortedBlock sorted{std::vector<uint16_t>(block.n_rows), std::vector<Run>(n_groups)};
    if (groups == nullptr && std::ranges::count(counted, 0) == 0) {
        std::iota(sorted.rows.begin(), sorted.rows.end(), uint16_t{0});
        sorted.runs[0].length = block.n_rows;
        return sorted;
    }
    // Those who do not count go last, in a group of their own.
    std::vector<uint16_t> keys(block.n_rows);
    std::vector<size_t> places(n_groups + 2);
    for (size_t i = 0; i < keys.size(); ++i) {
        const auto group = static_cast<size_t>(groups == nullptr ? 0 : groups[i]);
        require(group < n_groups, "there is no such group");
        keys[i] = static_cast<uint16_t>(counted[i] == 0 ? n_groups : group);
        ++places[keys[i] + 1];
    }
    for (size_t group = 0; group < n_groups; ++group) sorted.runs[group].length = places[group + 1];
    std::partial_sum(places.begin(), places.end(), places.begin());
    for (size_t i = 0; i < keys.size(); ++i) sorted.rows[places[keys[i]]++] = static_cast<uint16_t>(i);
    return sorted;
}

}  // namespace cogdiag
