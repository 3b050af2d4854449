// Compiled once per instruction set, with VECTOR_BYTES and KERNELS_NAME set by the build.
#include "kernels/kernels.hpp"

namespace cogdiag {
namespace {

using Vector = double __attribute__((vector_size(VECTOR_BYTES)));
using Bits = uint64_t __attribute__((vector_size(VECTOR_BYTES)));
constexpr size_t kWidth = VECTOR_BYTES / sizeof(double);
constexpr double kLn2High = 0x1.62e42feep-1;
constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

Vector load(const double* from) {
    Vector value;
    __builtin_memcpy(&value, from, sizeof value);
    return value;
}

void store(double* to, Vector value) { __builtin_memcpy(to, &value, sizeof value); }

Vector larger(Vector a, Vector b) { return a > b ? a : b; }

template <size_t N = kWidth>
double sum(Vector value, size_t first = 0) {
    if constexpr (N == 1) {
        return value[first];
    } else {
        return sum<N / 2>(value, first) + sum<N / 2>(value, first + N / 2);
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

template <bool Logarithms>
Vector join(Vector a, Vector b) {
    return Logarithms ? a + b : a * b;
}

// A tile lives in registers while it meets every input. With one tile there are no columns to look up.
template <size_t Tile, bool Single, bool Logarithms>
void combine_tiles(Rows block, const Input* inputs, size_t n_inputs, double* totals) {
    constexpr size_t kVectors = Tile / kWidth;
    double* out = block.data;
    for (size_t i = 0; i < block.n_rows; ++i) {
        const double* rows[kMaxInputs];
        if constexpr (!Single) {
            for (size_t c = 0; c < n_inputs; ++c) {
                rows[c] = inputs[c].values + inputs[c].codes[i] * inputs[c].width;
            }
        }
        Vector total{};
        for (size_t t = 0; t < (Single ? 1 : block.n_tiles); ++t, out += Tile) {
            Vector tile[kVectors];
            for (auto& part : tile) part = Vector{} + (Logarithms ? 0.0 : 1.0);
            for (size_t c = 0; c < n_inputs; ++c) {
                const Input& in = inputs[c];
                const double* from = Single ? in.values + in.codes[i] * Tile : rows[c] + in.columns[t];
                for (size_t v = 0; v < kVectors; ++v) {
                    tile[v] = join<Logarithms>(tile[v], load(from + v * kWidth));
                }
            }
            Vector subtotal = tile[0];
            for (size_t v = 1; v < kVectors; ++v) subtotal += tile[v];
            for (size_t v = 0; v < kVectors; ++v) store(out + v * kWidth, tile[v]);
            total += subtotal;
        }
        if (totals != nullptr) totals[i] = sum(total);
    }
}

template <size_t Tile, bool Single>
void spread_tiles(Rows block, const Input* inputs, size_t n_inputs, const double* scales) {
    constexpr size_t kVectors = Tile / kWidth;
    const double* from = block.data;
    for (size_t i = 0; i < block.n_rows; ++i) {
        double* rows[kMaxInputs];
        if constexpr (!Single) {
            for (size_t c = 0; c < n_inputs; ++c) {
                rows[c] = inputs[c].sums + inputs[c].codes[i] * inputs[c].width;
            }
        }
        const double scale = scales == nullptr ? 1.0 : scales[i];
        for (size_t t = 0; t < (Single ? 1 : block.n_tiles); ++t, from += Tile) {
            Vector tile[kVectors];
            for (size_t v = 0; v < kVectors; ++v) tile[v] = load(from + v * kWidth);
            for (size_t c = 0; c < n_inputs; ++c) {
                const Input& in = inputs[c];
                double* to = Single ? in.sums + in.codes[i] * Tile : rows[c] + in.columns[t];
                for (size_t v = 0; v < kVectors; ++v) {
                    store(to + v * kWidth, load(to + v * kWidth) + tile[v] * scale);
                }
            }
        }
    }
}

template <typename Action>
void with_shape(Rows block, Action action) {
    const auto with_tile = [&]<size_t Tile> {
        if (block.n_tiles == 1) return action.template operator()<Tile, true>();
        return action.template operator()<Tile, false>();
    };
    if (block.tile == 8) return with_tile.template operator()<8>();
    if (block.tile == 16) return with_tile.template operator()<16>();
    return with_tile.template operator()<32>();
}

void combine(Rows block, const Input* inputs, size_t n_inputs, bool logarithms, double* totals) {
    with_shape(block, [&]<size_t Tile, bool Single> {
        if (logarithms) return combine_tiles<Tile, Single, true>(block, inputs, n_inputs, totals);
        return combine_tiles<Tile, Single, false>(block, inputs, n_inputs, totals);
    });
}

void spread(Rows block, const Input* inputs, size_t n_inputs, const double* scales) {
    with_shape(block, [&]<size_t Tile, bool Single> {
        spread_tiles<Tile, Single>(block, inputs, n_inputs, scales);
    });
}

void exponentiate(Rows block, double* totals, double* shifts) {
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
        totals[i] = sum(total);
        shifts[i] = top;
    }
}

void extend(double* table, size_t n, size_t width, const double* states, size_t radix, bool logarithms) {
    for (size_t s = radix; s-- > 0;) {
        for (size_t row = 0; row < n; ++row) {
            for (size_t c = 0; c < width; c += kWidth) {
                const Vector old = load(table + row * width + c);
                const Vector state = load(states + s * width + c);
                store(table + (s * n + row) * width + c, logarithms ? old + state : old * state);
            }
        }
    }
}

void fold(double* table, size_t n, size_t width, double* states, size_t radix) {
    constexpr size_t kVectors = kLanes / kWidth;
    for (size_t s = 0; s < radix; ++s) {
        for (size_t c = 0; c < width; c += kLanes) {
            Vector totals[kVectors] = {};
            for (size_t row = 0; row < n; ++row) {
                for (size_t v = 0; v < kVectors; ++v) {
                    double* first = table + row * width + c + v * kWidth;
                    const Vector value = load(first + s * n * width);
                    totals[v] += value;
                    if (s > 0) store(first, load(first) + value);
                }
            }
            for (size_t v = 0; v < kVectors; ++v) store(states + s * width + c + v * kWidth, totals[v]);
        }
    }
}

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
const Kernels TABLE(KERNELS_NAME) = {combine, spread, exponentiate, logarithm, extend, fold, add_product};

}  // namespace cogdiag
