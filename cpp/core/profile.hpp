#pragma once

#include <cstddef>
#include <cstdint>

namespace cogdiag {

using Profile = uint32_t;  // Bit k is set when skill k is mastered.

inline constexpr size_t kMaxSkills = 20;
inline constexpr size_t kMaxItemSkills = 12;

}  // namespace cogdiag
