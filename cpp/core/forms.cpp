#include "core/forms.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/buffer.hpp"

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
std::vector<uint32_t> hash_gaps(Responses responses, Team& team) {
    std::vector<uint32_t> hashes(responses.n_rows);
    team.run(divide_up(responses.n_rows, kRowsPerTask), [&](size_t task) {
        const size_t end = std::min(responses.n_rows, (task + 1) * kRowsPerTask);
        uint32_t* hash = hashes.data();
        for (size_t p = 0; p < responses.n_planes(); ++p) {
            const uint8_t* plane = responses.plane(p);
            for (size_t i = task * kRowsPerTask; i < end; ++i)
                hash[i] = hash[i] * 0x01000193 + (plane[i] & kGapBits);
        }
    });
    return hashes;
}

}  // namespace

std::vector<Form> find_forms(Responses responses, Team& team) {
    Form everyone{responses.n_rows, {}, {}};
    set_radix(responses, [](size_t i) { return i; }, everyone, team);
    if (std::ranges::count(everyone.radix, 3) == 0) return {everyone};

    const std::vector<uint32_t> hashes = hash_gaps(responses, team);
    const size_t surveyed = std::min(responses.n_rows, kRowsSurveyed);
    std::map<uint32_t, size_t> seen;
    for (size_t i = 0; i < surveyed; ++i) {
        // Steps of the golden ratio spread evenly, and fall in with no rotation of booklets.
        const size_t row = surveyed == responses.n_rows
                               ? i
                               : static_cast<size_t>(static_cast<double>(i * 0x9e3779b97f4a7c15 >> 11) *
                                                     0x1p-53 * static_cast<double>(responses.n_rows));
        ++seen[hashes[row]];
    }
    std::unordered_map<uint32_t, size_t> form_of_hash;
    for (const auto& [hash, count] : seen) {
        if (count >= 16 && count * responses.n_rows >= kLeastFormRows * surveyed)
            form_of_hash.emplace(hash, form_of_hash.size() + 1);
    }
    if (form_of_hash.empty()) return {everyone};

    std::vector<Form> forms(form_of_hash.size() + 1);
    for (size_t i = 0; i < responses.n_rows; ++i) {
        const auto found = form_of_hash.find(hashes[i]);
        forms[found == form_of_hash.end() ? 0 : found->second].rows.push_back(i);
    }
    std::erase_if(forms, [](const Form& form) { return form.rows.empty(); });
    for (Form& form : forms) {
        form.n_rows = form.rows.size();
        set_radix(responses, [&](size_t i) { return form.rows[i]; }, form, team);
    }
    return forms;
}

}  // namespace cogdiag
