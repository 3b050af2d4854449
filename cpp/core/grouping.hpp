// The examinees who count, having an answer and a weight, in the order of their groups.
#pragma once

#include <cstdint>
#include <vector>

#include "core/responses.hpp"
#include "core/team.hpp"

namespace cogdiag {

// A stable counting sort, block by block, so that the rows being read stay in the cache.
class Grouping {
  public:
    // `groups` has a code per examinee, or is null for one group.
    Grouping(Responses responses, const int16_t* groups, size_t n_groups, Team& team);

    // Of each group, among the sorted examinees.
    [[nodiscard]] const std::vector<size_t>& ends() const { return ends_; }
    [[nodiscard]] size_t n_rows() const { return ends_.back(); }

    // Writes a value for each sorted examinee, from one for each of the responses' rows.
    template <typename T>
    void copy(const T* from, size_t from_step, T* to, size_t n_planes, Team& team) const {
        team.run(blocks_.size(), [&](size_t b) {
            for (size_t p = 0; p < n_planes; ++p) {
                const T* source = from + p * from_step + b * kBlockRows;
                const uint16_t* row = blocks_[b].rows.data();
                for (const auto [start, length] : blocks_[b].runs) {
                    T* target = to + p * n_rows() + start;
                    for (size_t i = 0; i < length; ++i) target[i] = source[row[i]];
                    row += length;
                }
            }
        });
    }

  private:
    static constexpr size_t kBlockRows = 16384;

    struct Run {
        size_t start = 0;
        size_t length = 0;
    };
    struct SortedBlock {
        std::vector<uint16_t> rows;
        std::vector<Run> runs;  // Where each group's rows go.
    };

    static SortedBlock sort(Responses block, const int16_t* groups, size_t n_groups);

    std::vector<SortedBlock> blocks_;
    std::vector<size_t> ends_;
};

}  // namespace cogdiag
