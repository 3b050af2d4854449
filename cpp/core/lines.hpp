// Joins columns into lines of delimited text. The texts come already quoted.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace cogdiag {

// Each cell is one of some texts, which stand end to end. A negative code is an empty cell.
struct Texts {
    std::string bytes;
    std::vector<int32_t> offsets;
    std::vector<int32_t> codes;
};

// Written to ten decimals. NaN is an empty cell.
using Probabilities = std::vector<double>;

using Field = std::variant<Texts, Probabilities>;

std::string join_lines(std::span<const Field> fields, char separator);

}  // namespace cogdiag
