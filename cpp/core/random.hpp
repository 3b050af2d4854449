// Random numbers that are the same on every platform, which those of <random>'s distributions are not.
#pragma once

#include <cstdint>
#include <random>

namespace cogdiag {

class Random {
  public:
    Random(uint64_t seed, uint64_t stream) : engine_(seed * 0x9e3779b97f4a7c15 + stream) {}

    double uniform(double low = 0, double high = 1) {
        return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
    }

  private:
    std::mt19937_64 engine_;
};

}  // namespace cogdiag
