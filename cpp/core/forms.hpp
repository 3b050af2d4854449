// Finds the examinees who were given the same items.
#pragma once

#include <vector>

#include "core/buffer.hpp"
#include "core/responses.hpp"

namespace cogdiag {

struct Form {
    size_t n_rows = 0;
    std::span<const size_t> rows;  // Empty when the form has every examinee.
    std::vector<uint8_t> radix;    // Per item: 0 if nobody here answered it, 2 if all did, otherwise 3.
};

// Each common set of items is a form, and everyone else shares one.
// Their rows point into `order`.
std::vector<Form> find_forms(Responses responses, Buffer<size_t>& order, Team& team);

}  // namespace cogdiag
