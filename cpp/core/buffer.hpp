// Scratch memory for the kernels.
#pragma once

#include <memory>
#include <new>

#include "kernels/kernels.hpp"

namespace cogdiag {

constexpr size_t divide_up(size_t n, size_t step) { return (n + step - 1) / step; }

constexpr size_t padded(size_t n) { return divide_up(n, kLanes) * kLanes; }

// Numbers that start on a cache line, not initialised.
template <typename Real = double>
class Buffer {
  public:
    explicit Buffer(size_t size) : data_(static_cast<Real*>(::operator new(size * sizeof(Real), kLine))) {}

    [[nodiscard]] Real* data() const { return data_.get(); }

  private:
    static constexpr std::align_val_t kLine{64};
    struct Free {
        void operator()(Real* data) const { ::operator delete(data, kLine); }
    };
    std::unique_ptr<Real, Free> data_;
};

}  // namespace cogdiag
