// The vectorised loops, as one table of functions per instruction set.
//
// The linker keeps one copy of each inline function, whatever instruction set it was compiled for.
// So this header and kernels.cpp use raw pointers and no standard-library template.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cogdiag {

inline constexpr size_t kLanes = 8;  // Every row that a kernel sees is a multiple of this long.
inline constexpr size_t kMaxTile = 32;
inline constexpr size_t kMaxInputs = 16;  // The most children of one node.

// A child of a node. Examinee i uses row codes[i], and the node's tile t starts at columns[t] there.
template <typename Real>
struct Input {
    const Real* values;
    Real* sums;
    const uint8_t* codes;
    const uint32_t* columns;
    size_t width;
};

// A node's rows for a block of examinees.
template <typename Real>
struct Rows {
    Real* data;
    size_t n_rows;
    size_t n_tiles;
    size_t tile;  // 8, 16 or 32 columns.
};

struct Operand {
    const double* data;
    size_t row_step;
    size_t column_step;
};

// The loops of a sweep, in single or double precision.
template <typename Real>
struct SweepKernels {
    // Each row becomes the product of its inputs' rows (the sum, for logarithms). At the root, the row of
    // `proportions` is one more factor and `totals` gets each row's sum; elsewhere both are null.
    void (*combine)(Rows<Real> block, const Input<Real>* inputs, size_t n_inputs, bool logarithms,
                    const Real* proportions, double* totals);
    // Adds each row, times its scale, to its inputs' sums.
    void (*spread)(Rows<Real> block, const Input<Real>* inputs, size_t n_inputs, const double* scales);
    // Adds each row times its weighted scale to one row of sums, and that times its posterior to the next.
    void (*add_posteriors)(Rows<Real> block, const double* scales, const double* weighted, Real* sums);
    // Grows a table of n rows to radix * n: section s is the old table times row s of `states`.
    void (*extend)(Real* table, size_t n, size_t width, const Real* states, size_t radix, bool logarithms);
    // The reverse, for sums: row s of `states` gets the total of section s, and the sections are added up.
    void (*fold)(Real* table, size_t n, size_t width, Real* states, size_t radix);
};

struct Kernels {
    SweepKernels<float> floats;
    SweepKernels<double> doubles;
    // row = exp(row - shift), with the shift that puts its largest entry at 1.
    void (*exponentiate)(Rows<double> block, double* totals, double* shifts);
    // Takes the logarithms of positive normal numbers; n is a multiple of kLanes.
    void (*logarithm)(const double* values, double* logs, size_t n);
    // out (m by n) += a (m by k) times b (k by n). Rows of `out` and `b` are `step` apart.
    void (*add_product)(double* out, size_t out_step, Operand a, const double* b, size_t b_step, size_t m,
                        size_t n, size_t k);
};

extern const Kernels kernels_baseline;
extern const Kernels kernels_avx2;
extern const Kernels kernels_avx512;
extern const Kernels kernels_eight_lanes;

}  // namespace cogdiag
