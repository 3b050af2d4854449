#include "core/dispatch.hpp"

#include <cstdlib>
#include <stdexcept>

namespace cogdiag {
namespace {

InstructionSet choose() {
    const char* wanted = std::getenv("COGDIAG_ISA");
    std::string names;
    for (const auto& set : instruction_sets()) {
        if (wanted == nullptr || *wanted == '\0' || set.name == wanted) return set;
        names += " " + set.name;
    }
    throw std::invalid_argument("COGDIAG_ISA must be one that this processor runs:" + names);
}

}  // namespace

std::vector<InstructionSet> instruction_sets() {
    std::vector<InstructionSet> sets;
#ifdef __x86_64__
    __builtin_cpu_init();  // Windows runs no constructor that would do it.
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
        sets.push_back({"avx512", &kernels_avx512});
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        sets.push_back({"avx2", &kernels_avx2});
    }
#endif
#ifdef __aarch64__
    sets.push_back({"neon", &kernels_baseline});
#else
    sets.push_back({"baseline", &kernels_baseline});
#endif
#ifdef COGDIAG_EIGHT_LANES
    sets.push_back({"eight_lanes", &kernels_eight_lanes});
#endif
    return sets;
}

const InstructionSet& instruction_set() {
    static const InstructionSet chosen = choose();
    return chosen;
}

}  // namespace cogdiag
