// Picks the kernels for the processor at hand.
#pragma once

#include <string>
#include <vector>

#include "kernels/kernels.hpp"

namespace cogdiag {

struct InstructionSet {
    std::string name;
    const Kernels* kernels;
};

// Those that this processor runs, the fastest first.
std::vector<InstructionSet> instruction_sets();

// The fastest, or the one that the environment variable COGDIAG_ISA names when first asked.
const InstructionSet& instruction_set();

inline const Kernels& kernels() { return *instruction_set().kernels; }

}  // namespace cogdiag
