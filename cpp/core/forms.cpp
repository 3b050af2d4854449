#include "core/forms.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/grouping.hpp"

namespace cogdiag {
namespace {

constexpr size_t kRowsPerTask = 8192;
constexpr size_t kRowsSurveyed = 8192;
constexpr size_t kLeastFormRows = 200;  // Fewer would not pay for tables of their own.

template <typename Rows>
void set_radix(Responses responses, Rows rows, Form& form, Team& team) {
    form.radix.resize(responses.n_items);
    team.run(responses.n_planes(), [&, n_rows = form.n_rows](size_t p) {
        const uint8_t* plane = responses.plane(p);
        uint8_t some = 0;
        uint8_t all = UINT8_MAX;
        for (size_t i = 0; i < n_rows; ++i) {
            some |= plane[rows(i)];
            all &= plane[rows(i)];
        }
        for (size_t j = p * kItemsPerPlane; j < std::min(responses.n_items, (p + 1) * kItemsPerPlane); ++j) {
            form.radix[j] = answer_in(all, j) == kNotGiven ? 0 : answer_in(some, j) == kNotGiven ? 3 : 2;
        }
    });
}

// Forms that collide are merely swept together.
void hash_gaps(Responses responses, uint32_t* hashes) {
    std::fill_n(hashes, responses.n_rows, 0);
    for (size_t p = 0; p < responses.n_planes(); ++p) {
        const uint8_t* plane = responses.plane(p);
        for (size_t i = 0; i < responses.n_rows; ++i)
            hashes[i] = hashes[i] * 0x01000193 + (plane[i] & kGapBits);
    }
}

// Numbers the hashes that many examinees share, from 1; but none, if few in all would gain by it.
std::unordered_map<uint32_t, int16_t> survey(std::span<const uint32_t> hashes) {
    const size_t surveyed = std::min(hashes.size(), kRowsSurveyed);
    std::map<uint32_t, size_t> seen;
    for (size_t i = 0; i < surveyed; ++i) {
        // Steps of the golden ratio spread evenly, and fall in with no rotation of booklets.
        const double place = static_cast<double>(i * 0x9e3779b97f4a7c15 >> 11) * 0x1p-53;
        ++seen[hashes[surveyed == hashes.size()
                          ? i
                          : static_cast<size_t>(place * static_cast<double>(hashes.size()))]];
    }
    std::unordered_map<uint32_t, int16_t> numbers;
    size_t covered = 0;
    for (const auto& [hash, count] : seen) {
        if (count < 16 || count * hashes.size() < kLeastFormRows * surveyed) continue;
        numbers.emplace(hash, numbers.size() + 1);
        covered += count;
    }
    if (covered < surveyed / 8) numbers.clear();
    return numbers;
}

}  // namespace

std::vector<Form> find_forms(Responses responses, Buffer<size_t>& order, Team& team) {
    Form everyone{responses.n_rows, {}, {}};
    set_radix(responses, [](size_t i) { return i; }, everyone, team);
    if (std::ranges::count(everyone.radix, 3) == 0) return {everyone};

    const size_t n = responses.n_rows;
    const auto in_blocks = [&](auto action) {
        team.run(divide_up(n, kRowsPerTask),
                 [&](size_t task) { action(task * kRowsPerTask, std::min(n, (task + 1) * kRowsPerTask)); });
    };
    const Buffer<uint32_t> hashes(n);
    in_blocks([&](size_t first, size_t end) {
        hash_gaps(responses.rows(first, end - first), hashes.data() + first);
    });
    const auto numbers = survey({hashes.data(), n});
    if (numbers.empty()) return {everyone};

    const Buffer<int16_t> codes(n);
    in_blocks([&](size_t first, size_t end) {
        for (size_t i = first; i < end; ++i) {
            const auto found = numbers.find(hashes.data()[i]);
            codes.data()[i] = found == numbers.end() ? int16_t{0} : found->second;
        }
    });
    const Grouping grouping(responses, codes.data(), numbers.size() + 1, team);
    order = Buffer<size_t>(grouping.n_rows());
    grouping.arrange(order.data(), [](size_t row) { return row; }, team);

    std::vector<Form> forms;
    for (size_t start = 0; const size_t end : grouping.ends()) {
        if (end == start) continue;
        Form& form = forms.emplace_back(Form{end - start, {order.data() + start, end - start}, {}});
        set_radix(responses, [rows = form.rows](size_t i) { return rows[i]; }, form, team);
        start = end;
    }
    return forms;
}

}  // namespace cogdiag
