// Python explains bad input. These checks only make sure that no call can crash the interpreter.
#pragma once

#include <algorithm>
#include <span>
#include <stdexcept>

namespace cogdiag {

inline void require(bool condition, const char* message) {
    if (!condition) throw std::invalid_argument(message);
}

inline bool are_probabilities(std::span<const double> values) {
    return std::ranges::all_of(values, [](double p) { return p >= 0 && p <= 1; });
}

inline bool are_counts(std::span<const double> values) {
    return std::ranges::all_of(values, [](double count) { return count >= 0 && count < 1e100; });
}

}  // namespace cogdiag
