// Compiled once per instruction set, with VECTOR_BYTES and KERNELS_NAME set by the build.
#include "kernels/kernels.hpp"

namespace cogdiag {
namespace {

// The widest vector that N numbers fill.
template <typename Real, size_t N>
struct Widest {
    static constexpr size_t kWidth = N * sizeof(Real) < VECTOR_BYTES ? N : VECTOR_BYTES / sizeof(Real);
    using Vector __attribute__((vector_size(kWidth * sizeof(Real)))) = Real;
};

using Vector = Widest<double, kLanes>::Vector;
using Bits = uint64_t __attribute__((vector_size(VECTOR_BYTES)));
constexpr size_t kWidth = VECTOR_BYTES / sizeof(double);
constexpr double kLn2High = 0x1.62e42feep-1;
constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

template <typename V = Vector>
V load(const void* from) {
    V value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
}

template <typename V>
void store(void* to, V value) {
    __builtin_memcpy(to, &value, sizeof value);
}

Vector larger(Vector a, Vector b) { return a > b ? a : b; }

template <typename Real, size_t N>
Real sum(typename Widest<Real, N>::Vector value) {
    if constexpr (N == 2) {
        return value[0] + value[1];
    } else {
        typename Widest<Real, N / 2>::Vector halves[2];
        store(halves, value);
        return sum<Real, N / 2>(halves[0] + halves[1]);
    }
}

// For x <= 0. Anything that would be subnormal is 0.
Vector exponential(Vector x) {
    constexpr double kRound = 0x1.8p52;
    const Vector clamped = larger(x, Vector{} - 700.0);
    const Vector shifted = clamped * 0x1.71547652b82fep0 + kRound;
    const Vector power = shifted - kRound;
    const Vector rest = clamped - power * kLn2High - power * kLn2Low;
    Vector series = Vector{} + 1.0;
#pragma GCC unroll 13
    for (int term = 13; term > 0; --term) series = 1.0 + series * (rest * (1.0 / term));
    const Bits scaled = __builtin_bit_cast(Bits, series) + (__builtin_bit_cast(Bits, shifted) << 52);
    return x > -700.0 ? __builtin_bit_cast(Vector, scaled) : Vector{};
}

void logarithm(const double* values, double* logs, size_t n) {
    constexpr uint64_t kOne = 0x3ff0000000000000;
    constexpr uint64_t kRootHalf = 0x3fe6a09e667f3bcd;
    for (size_t i = 0; i < n; i += kWidth) {
        // value = 2^power * m with m near 1, and log m = 2 atanh((m - 1) / (m + 1)).
        const auto bits = __builtin_bit_cast(Bits, load(values + i));
        const Bits exponent = (bits + (kOne - kRootHalf)) >> 52;
        const auto m = __builtin_bit_cast(Vector, bits - (exponent << 52) + kOne);
        const Vector power = __builtin_bit_cast(Vector, exponent | 0x4330000000000000) - (0x1p52 + 1023);
        const Vector z = (m - 1.0) / (m + 1.0);
        Vector series{};
#pragma GCC unroll 10
        for (int term = 19; term > 0; term -= 2) series = series * (z * z) + 2.0 / term;
        store(logs + i, power * kLn2High + (z * series + power * kLn2Low));
    }
}

// A tile lives in registers while it meets every input. With one tile there are no columns to look up.
template <typename Real, size_t Tile, bool Single, bool Logarithms>
void combine_tiles(Rows<Real> block, const Input<Real>* inputs, size_t n_inputs, const Real* proportions,
                   double* totals) {
    using V = Widest<Real, Tile>::Vector;
    constexpr size_t kStep = Widest<Real, Tile>::kWidth;
    constexpr size_t kVectors = Tile / kStep;
    Real* out = block.data;
    for (size_t i = 0; i < block.n_rows; ++i) {
        const Real* rows[kMaxInputs];
        if constexpr (!Single) {
            for (size_t c = 0; c < n_inputs; ++c) {
                rows[c] = inputs[c].values + inputs[c].codes[i] * inputs[c].width;
            }
        }
        V total{};
        for (size_t t = 0; t < (Single ? 1 : block.n_tiles); ++t, out += Tile) {
            V tile[kVectors];
            for (size_t v = 0; v < kVectors; ++v) {
                tile[v] = proportions != nullptr ? load<V>(proportions + t * Tile + v * kStep)
                                                 : V{} + Real{Logarithms ? 0 : 1};
            }
            for (size_t c = 0; c < n_inputs; ++c) {
                const Input<Real>& in = inputs[c];
                const Real* from = Single ? in.values + in.codes[i] * Tile : rows[c] + in.columns[t];
                for (size_t v = 0; v < kVectors; ++v) {
                    const V value = load<V>(from + v * kStep);
                    tile[v] = Logarithms ? tile[v] + value : tile[v] * value;
                }
            }
            V subtotal = tile[0];
            for (size_t v = 1; v < kVectors; ++v) subtotal += tile[v];
            for (size_t v = 0; v < kVectors; ++v) store(out + v * kStep, tile[v]);
            total += subtotal;
        }
        if (totals != nullptr) totals[i] = sum<Real, kStep>(total);
    }
}

template <typename Real, size_t Tile, bool Single>
void spread_tiles(Rows<Real> block, const Input<Real>* inputs, size_t n_inputs, const double* scales) {
    using V = Widest<Real, Tile>::Vector;
    constexpr size_t kStep = Widest<Real, Tile>::kWidth;
    constexpr size_t kVectors = Tile / kStep;
    const Real* from = block.data;
    for (size_t i = 0; i < block.n_rows; ++i) {
        Real* rows[kMaxInputs];
        if constexpr (!Single) {
            for (size_t c = 0; c < n_inputs; ++c) {
                rows[c] = inputs[c].sums + inputs[c].codes[i] * inputs[c].width;
            }
        }
        const Real scale = scales == nullptr ? 1 : static_cast<Real>(scales[i]);
        for (size_t t = 0; t < (Single ? 1 : block.n_tiles); ++t, from += Tile) {
            V tile[kVectors];
            for (size_t v = 0; v < kVectors; ++v) tile[v] = load<V>(from + v * kStep);
            for (size_t c = 0; c < n_inputs; ++c) {
                const Input<Real>& in = inputs[c];
                Real* to = Single ? in.sums + in.codes[i] * Tile : rows[c] + in.columns[t];
                for (size_t v = 0; v < kVectors; ++v) {
                    store(to + v * kStep, load<V>(to + v * kStep) + tile[v] * scale);
                }
            }
        }
    }
}

template <typename Real, typename Action>
void with_shape(Rows<Real> block, Action action) {
    const auto with_tile = [&]<size_t Tile> {
        if (block.n_tiles == 1) return action.template operator()<Tile, true>();
        return action.template operator()<Tile, false>();
    };
    if (block.tile == 8) return with_tile.template operator()<8>();
    if (block.tile == 16) return with_tile.template operator()<16>();
    return with_tile.template operator()<32>();
}

template <typename Real>
void combine(Rows<Real> block, const Input<Real>* inputs, size_t n_inputs, bool logarithms,
             const Real* proportions, double* totals) {
    with_shape(block, [&]<size_t Tile, bool Single> {
        if (logarithms)
            return combine_tiles<Real, Tile, Single, true>(block, inputs, n_inputs, proportions, totals);
        return combine_tiles<Real, Tile, Single, false>(block, inputs, n_inputs, proportions, totals);
    });
}

template <typename Real>
void spread(Rows<Real> block, const Input<Real>* inputs, size_t n_inputs, const double* scales) {
    with_shape(block, [&]<size_t Tile, bool Single> {
        spread_tiles<Real, Tile, Single>(block, inputs, n_inputs, scales);
    });
}

template <typename Real>
void add_posteriors(Rows<Real> block, const double* scales, const double* weighted, Real* sums) {
    with_shape(block, [&]<size_t Tile, bool Single> {
        using V = Widest<Real, Tile>::Vector;
        constexpr size_t kStep = Widest<Real, Tile>::kWidth;
        constexpr size_t kVectors = Tile / kStep;
        const size_t width = block.n_tiles * Tile;
        for (size_t first = 0; first < width; first += Tile) {
            V counts[kVectors] = {};
            V squares[kVectors] = {};
            for (size_t i = 0; i < block.n_rows; ++i) {
                const auto scale = static_cast<Real>(scales[i]);
                const auto weighted_scale = static_cast<Real>(weighted[i]);
                for (size_t v = 0; v < kVectors; ++v) {
                    const V value = load<V>(block.data + i * width + first + v * kStep);
                    counts[v] += value * weighted_scale;
                    squares[v] += (value * scale) * (value * weighted_scale);
                }
            }
            for (size_t v = 0; v < kVectors; ++v) {
                Real* to = sums + first + v * kStep;
                store(to, load<V>(to) + counts[v]);
                store(to + width, load<V>(to + width) + squares[v]);
            }
        }
    });
}

void exponentiate(Rows<double> block, double* totals, double* shifts) {
    const size_t width = block.n_tiles * block.tile;
    for (size_t i = 0; i < block.n_rows; ++i) {
        double* row = block.data + i * width;
        Vector tops = load(row);
        for (size_t c = kWidth; c < width; c += kWidth) tops = larger(tops, load(row + c));
        double top = tops[0];
        for (size_t lane = 1; lane < kWidth; ++lane) top = tops[lane] > top ? tops[lane] : top;
        Vector total{};
        for (size_t c = 0; c < width; c += kWidth) {
            const Vector value = exponential(load(row + c) - top);
            store(row + c, value);
            total += value;
        }
        totals[i] = sum<double, kWidth>(total);
        shifts[i] = top;
    }
}

template <typename Real>
void extend(Real* table, size_t n, size_t width, const Real* states, size_t radix, bool logarithms) {
    using V = Widest<Real, kLanes>::Vector;
    for (size_t s = radix; s-- > 0;) {
        for (size_t row = 0; row < n; ++row) {
            for (size_t c = 0; c < width; c += Widest<Real, kLanes>::kWidth) {
                const V old = load<V>(table + row * width + c);
                const V state = load<V>(states + s * width + c);
                store(table + (s * n + row) * width + c, logarithms ? old + state : old * state);
            }
        }
    }
}

template <typename Real>
void fold(Real* table, size_t n, size_t width, Real* states, size_t radix) {
    using V = Widest<Real, kLanes>::Vector;
    constexpr size_t kStep = Widest<Real, kLanes>::kWidth;
    constexpr size_t kVectors = kLanes / kStep;
    for (size_t s = 0; s < radix; ++s) {
        for (size_t c = 0; c < width; c += kLanes) {
            V totals[kVectors] = {};
            for (size_t row = 0; row < n; ++row) {
                for (size_t v = 0; v < kVectors; ++v) {
                    Real* first = table + row * width + c + v * kStep;
                    const V value = load<V>(first + s * n * width);
                    totals[v] += value;
                    if (s > 0) store(first, load<V>(first) + value);
                }
            }
            for (size_t v = 0; v < kVectors; ++v) store(states + s * width + c + v * kStep, totals[v]);
        }
    }
}

template <typename Real>
constexpr SweepKernels<Real> kSweep = {combine<Real>, spread<Real>, add_posteriors<Real>, extend<Real>,
                                       fold<Real>};

template <size_t Rows>
void add_product_rows(double* out, size_t out_step, Operand a, const double* b, size_t b_step, size_t n,
                      size_t k) {
    constexpr size_t kVectors = kLanes / kWidth;
    for (size_t c = 0; c < n; c += kLanes) {
        Vector sums[Rows][kVectors] = {};
        for (size_t l = 0; l < k; ++l) {
#pragma GCC unroll 8
            for (size_t r = 0; r < Rows; ++r) {
                const double factor = a.data[r * a.row_step + l * a.column_step];
                for (size_t v = 0; v < kVectors; ++v) {
                    sums[r][v] += factor * load(b + l * b_step + c + v * kWidth);
                }
            }
        }
#pragma GCC unroll 8
        for (size_t r = 0; r < Rows; ++r) {
            for (size_t v = 0; v < kVectors; ++v) {
                double* to = out + r * out_step + c + v * kWidth;
                store(to, load(to) + sums[r][v]);
            }
        }
    }
}

void add_product(double* out, size_t out_step, Operand a, const double* b, size_t b_step, size_t m, size_t n,
                 size_t k) {
    constexpr size_t kRows = kWidth;  // Eight running sums, whatever the vector length.
    size_t r = 0;
    const auto from_row = [&] { return Operand{a.data + r * a.row_step, a.row_step, a.column_step}; };
    for (; r + kRows <= m; r += kRows) {
        add_product_rows<kRows>(out + r * out_step, out_step, from_row(), b, b_step, n, k);
    }
    for (; r < m; ++r) add_product_rows<1>(out + r * out_step, out_step, from_row(), b, b_step, n, k);
}

}  // namespace

#define PASTE(a, b) a##b
#define TABLE(name) PASTE(kernels_, name)
const Kernels TABLE(KERNELS_NAME) = {kSweep<float>, kSweep<double>, exponentiate, logarithm, add_product};

}  // namespace cogdiag
