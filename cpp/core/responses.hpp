// Answers packed at two bits each. Plane p has a byte per examinee, for items 4p to 4p + 3.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/team.hpp"

namespace cogdiag {

// The high bit of an answer says that it is left out of the likelihood.
enum Answer : uint8_t { kWrong = 0, kRight = 1, kNotGiven = 2 };
inline constexpr size_t kItemsPerPlane = 4;
inline constexpr uint8_t kGapBits = 0xAA;

constexpr size_t count_planes(size_t n_items) {
    return n_items == 0 ? 0 : (n_items - 1) / kItemsPerPlane + 1;
}

constexpr uint8_t answer_in(uint8_t byte, size_t item) {
    const auto bits = static_cast<uint8_t>((byte >> (2 * (item % kItemsPerPlane))) & 3);
    return bits < kNotGiven ? bits : uint8_t{kNotGiven};
}

// A view; someone else owns the bytes.
struct Responses {
    const uint8_t* data;
    size_t plane_step;
    size_t n_rows;
    size_t n_items;
    const double* weights = nullptr;

    [[nodiscard]] double weight(size_t row) const { return weights == nullptr ? 1 : weights[row]; }
    [[nodiscard]] uint8_t answer(size_t row, size_t item) const {
        return answer_in(plane_of(item)[row], item);
    }
    [[nodiscard]] size_t n_planes() const { return count_planes(n_items); }
    [[nodiscard]] const uint8_t* plane(size_t p) const { return data + p * plane_step; }
    [[nodiscard]] const uint8_t* plane_of(size_t item) const { return plane(item / kItemsPerPlane); }
    [[nodiscard]] Responses rows(size_t first, size_t n) const {
        return {data + first, plane_step, n, n_items, weights == nullptr ? nullptr : weights + first};
    }
};

struct Storage {
    std::vector<uint8_t> planes;
    std::vector<double> weights;
};

// Copies some rows into `storage`.
Responses gather(Responses responses, std::span<const size_t> rows, Storage& storage, Team& team);

// Counts each examinee's given and right answers.
void count_answers(Responses responses, int32_t* answered, int32_t* right);

enum class Number : uint8_t { kInt8, kUInt8, kInt16, kInt32, kInt64, kFloat32, kFloat64 };

struct Column {
    const char* data;
    ptrdiff_t step;
    Number type;
    // A partial-credit item is packed once for each point: right from that score up, wrong just below it.
    int point = 1;
    int top = 1;
};

struct Place {
    size_t row;
    size_t item;
    auto operator<=>(const Place&) const = default;
};

// Packs columns of scores, where NaN and the `missing` codes mean not given.
// Returns the place of the first value that is none of those, nor a score.
std::optional<Place> pack(std::span<const Column> columns, size_t n_rows, std::span<const double> missing,
                          uint8_t* planes, Team& team);

}  // namespace cogdiag
