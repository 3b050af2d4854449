#include "core/responses.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/buffer.hpp"

namespace cogdiag {
namespace {

constexpr size_t kRowsAtOnce = 256;  // So that a row-major input stays in the first-level cache.
constexpr size_t kRowsPerTask = 16 * kRowsAtOnce;

constexpr uint8_t kStray = 3;

// For a right/wrong item. Wide numbers are compared in halves, which every instruction set can vectorise.
template <typename T>
uint8_t answer_of(T value) {
    if constexpr (sizeof(T) == 8) {
        const auto bits = std::bit_cast<uint64_t>(value);
        const auto low = static_cast<uint32_t>(bits);
        const auto high = static_cast<uint32_t>(bits >> 32);
        if constexpr (std::is_integral_v<T>)
            return (high | low >> 1) == 0 ? static_cast<uint8_t>(low) : kStray;
        const auto size = static_cast<int32_t>((high & 0x7FFFFFFF) | static_cast<uint32_t>(low != 0));
        const bool one = ((high ^ 0x3FF00000) | low) == 0;
        return static_cast<uint8_t>(kStray - 3 * (size == 0) - 2 * one - (size > 0x7FF00000));
    } else {
        const bool blank = value != value;  // NOLINT(misc-redundant-expression)
        return static_cast<uint8_t>(kStray - 3 * (value == 0) - 2 * (value == 1) - blank);
    }
}

// Sets one item's bits. Returns the first row with a stray value, or n.
template <typename T>
size_t pack_column(const Column& column, size_t first, size_t n, std::span<const double> missing, size_t item,
                   uint8_t* plane) {
    const ptrdiff_t step = column.step;
    const char* data = column.data + static_cast<ptrdiff_t>(first) * step;
    // Copied first, so that the loops below are branch-free and vectorise.
    std::array<T, kRowsAtOnce> values;
    std::array<uint8_t, kRowsAtOnce> answers;
    if (step == sizeof(T)) {
        std::memcpy(values.data(), data, n * sizeof(T));
    } else {
#pragma GCC unroll 8
        for (size_t i = 0; i < n; ++i)
            std::memcpy(&values[i], data + static_cast<ptrdiff_t>(i) * step, sizeof(T));
    }
    for (size_t i = 0; i < n; ++i) answers[i] = answer_of(values[i]);
    for (int score = 0; column.top > 1 && score <= column.top; ++score) {
        const uint8_t failed = score + 1 == column.point ? kWrong : kNotGiven;
        const uint8_t answer = score >= column.point ? uint8_t{kRight} : failed;
        for (size_t i = 0; i < n; ++i) answers[i] = values[i] == static_cast<T>(score) ? answer : answers[i];
    }
    for (const double code : missing) {
        if (!(code >= static_cast<double>(std::numeric_limits<T>::lowest()) &&
              code < static_cast<double>(std::numeric_limits<T>::max()) + 1)) {
            continue;
        }
        const auto held = static_cast<T>(code);
        if (std::is_integral_v<T> && static_cast<double>(held) != code) continue;
        for (size_t i = 0; i < n; ++i) answers[i] = values[i] == held ? uint8_t{kNotGiven} : answers[i];
    }
    const auto place = static_cast<uint8_t>(1 << (2 * (item % kItemsPerPlane)));
    for (size_t i = 0; i < n; ++i) plane[i] = static_cast<uint8_t>(plane[i] + answers[i] * place);
    const auto* stray = static_cast<const uint8_t*>(std::memchr(answers.data(), kStray, n));
    return stray == nullptr ? n : static_cast<size_t>(stray - answers.data());
}

// In the order of Number.
constexpr std::array kPackers = {pack_column<int8_t>,  pack_column<uint8_t>, pack_column<int16_t>,
                                 pack_column<int32_t>, pack_column<int64_t>, pack_column<float>,
                                 pack_column<double>};

// The number of set bits among bits 0, 2, 4 and 6.
constexpr uint8_t count_even_bits(uint8_t byte) {
    const auto pairs = static_cast<uint8_t>((byte & 0x11) + ((byte >> 2) & 0x11));
    return static_cast<uint8_t>((pairs & 0x0F) + (pairs >> 4));
}

}  // namespace

Responses gather(Responses responses, std::span<const size_t> rows, Storage& storage, Team& team) {
    storage.planes.resize(responses.n_planes() * rows.size());
    storage.weights.resize(responses.weights == nullptr ? 0 : rows.size());
    team.run(divide_up(rows.size(), kRowsPerTask), [&](size_t task) {
        const size_t first = task * kRowsPerTask;
        const auto some = rows.subspan(first, std::min(kRowsPerTask, rows.size() - first));
        const auto copy = [&](const auto* from, auto* to) {
            for (const size_t row : some) *to++ = from[row];
        };
        for (size_t p = 0; p < responses.n_planes(); ++p)
            copy(responses.plane(p), &storage.planes[p * rows.size() + first]);
        if (responses.weights != nullptr) copy(responses.weights, &storage.weights[first]);
    });
    return {storage.planes.data(), rows.size(), rows.size(), responses.n_items,
            storage.weights.empty() ? nullptr : storage.weights.data()};
}

void count_answers(Responses responses, int32_t* answered, int32_t* right) {
    std::fill_n(answered, responses.n_rows, static_cast<int32_t>(responses.n_items));
    std::fill_n(right, responses.n_rows, 0);
    for (size_t p = 0; p < responses.n_planes(); ++p) {
        const uint8_t* plane = responses.plane(p);
        for (size_t i = 0; i < responses.n_rows; ++i) {
            const auto gaps = static_cast<uint8_t>(plane[i] >> 1);
            answered[i] -= count_even_bits(gaps);
            right[i] += count_even_bits(static_cast<uint8_t>(plane[i] & ~gaps));
        }
    }
}

std::optional<Place> pack(std::span<const Column> columns, size_t n_rows, std::span<const double> missing,
                          uint8_t* planes, Team& team) {
    const Place nowhere{n_rows, 0};
    std::vector<Place> strays(divide_up(n_rows, kRowsPerTask) + 1, nowhere);
    team.run(strays.size() - 1, [&](size_t task) {
        const size_t end = std::min(n_rows, (task + 1) * kRowsPerTask);
        for (size_t first = task * kRowsPerTask; first < end; first += kRowsAtOnce) {
            const size_t n = std::min(kRowsAtOnce, end - first);
            for (size_t j = 0; j < columns.size(); ++j) {
                uint8_t* plane = planes + j / kItemsPerPlane * n_rows + first;
                if (j % kItemsPerPlane == 0) std::fill_n(plane, n, 0);
                const size_t stray = kPackers.at(static_cast<size_t>(columns[j].type))(columns[j], first, n,
                                                                                       missing, j, plane);
                if (stray < n) strays[task] = std::min(strays[task], Place{first + stray, j});
            }
        }
    });
    const Place first = std::ranges::min(strays);
    return first == nowhere ? std::nullopt : std::optional(first);
}

}  // namespace cogdiag
