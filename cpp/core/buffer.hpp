// Scratch memory for the kernels.
#pragma once

#include <memory>
#include <new>

#include "kernels/kernels.hpp"

namespace cogdiag {

constexpr size_t divide_up(size_t n, size_t step) { return (n + step - 1) / step; }

constexpr size_t padded(size_t n) { return divide_up(n, kLanes) * kLanes; }

// Doubles that start on a cache line, not initialised.
class Buffer {
  public:
    explicit Buffer(size_t size)
        : data_(static_cast<double*>(::operator new(size * sizeof(double), kLine))) {}

    [[nodiscard]] double* data() const { return data_.get(); }

  private:
    static constexpr std::align_val_t kLine{64};
    struct Free {
        void operator()(double* data) const { ::operator delete(data, kLine); }
    };
    std::unique_ptr<double, Free> data_;
};

}  // namespace cogdiag
