// Algebra on the small matrices of an M-step.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cogdiag {

inline double dot(const double* a, const double* b, size_t n) { return std::inner_product(a, a + n, b, 0.0); }

// Solves a x = b in place, for a positive definite a of which the lower triangle is given.
inline void solve_positive(double* a, double* b, size_t n) {
    for (size_t i = 0; i < n; ++i) {
        double* row = a + i * n;
        for (size_t j = 0; j < i; ++j) row[j] = (row[j] - dot(row, a + j * n, j)) / a[j * n + j];
        row[i] = std::sqrt(std::max(row[i] - dot(row, row, i), 1e-14 * row[i]));
        b[i] = (b[i] - dot(row, b, i)) / row[i];
    }
    for (size_t i = n; i-- > 0;) {
        b[i] /= a[i * n + i];
        for (size_t j = 0; j < i; ++j) b[j] -= a[i * n + j] * b[i];
    }
}

}  // namespace cogdiag
