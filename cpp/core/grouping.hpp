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

    // Writes value(row) for each sorted examinee.
    template <typename T, typename Value>
    void arrange(T* to, Value value, Team& team) const {
        team.run(blocks_.size(), [&, value](size_t b) {
            const uint16_t* row = blocks_[b].rows.data();
            for (const auto [start, length] : blocks_[b].runs) {
                T* target = to + start;
                const Value own = value;  // A byte written might alias what the original holds.
                for (size_t i = 0; i < length; ++i) target[i] = own(b * kBlockRows + row[i]);
                row += length;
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
