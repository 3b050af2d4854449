#include "core/sweep.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/dispatch.hpp"

namespace cogdiag {
namespace {

constexpr size_t kBlockBytes = 16384;  // Of scratch, to stay in the first-level cache.
constexpr double kLeastFloatTotal = 1e-20;

template <typename Real>
constexpr bool kIsFloat = std::is_same_v<Real, float>;

template <typename Real>
const SweepKernels<Real>& kernels_for() {
    if constexpr (kIsFloat<Real>) {
        return kernels().floats;
    } else {
        return kernels().doubles;
    }
}

// In an inner node, examinee i has row i.
constexpr auto kOwnRow = [] {
    std::array<uint8_t, kMaxBlock> rows{};
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
}();

// No examinee's total is less than the likeliest class's share times its least likely answers.
bool may_underflow(const Plan& plan, std::span<const double> probabilities) {
    double least = 1 / static_cast<double>(plan.n_classes);
    for (const Node& node : plan.nodes) {
        for (const Factor& factor : node.factors)
            least *= std::ranges::min(probabilities.subspan(factor.offset, 2 * factor.n_cells));
    }
    return least < 1e-270;
}

size_t widest_leaf(const Plan& plan) {
    size_t width = 0;
    for (const Node& node : plan.nodes) width = std::max(width, node.factors.empty() ? 0 : node.width);
    return width;
}

}  // namespace

template <typename Real>
Tables<Real>::Tables(const Plan& plan, std::span<const double> probabilities)
    : plan_(plan),
      logarithms_(!kIsFloat<Real> && may_underflow(plan, probabilities)),
      values_(plan.table_size + plan.nodes.back().width) {
    set_proportions(probabilities.subspan(plan.class_offset, plan.n_classes));
    const Buffer<Real> states(3 * widest_leaf(plan));
    std::vector<Real> by_cell;
    for (const Node& node : plan.nodes) {
        if (node.factors.empty()) continue;
        Real* table = values_.data() + node.start;
        std::fill_n(table, node.width, entry(1));
        size_t n_rows = 1;
        for (const Factor& factor : node.factors) {
            const auto scaled = [&](double p) { return entry(kIsFloat<Real> ? 2 * p : p); };
            for (size_t s = 0; s < factor.radix; ++s) {
                Real* state = states.data() + s * node.width;
                if (s == kNotGiven) {
                    std::fill_n(state, node.width, scaled(1));
                    continue;
                }
                by_cell.resize(factor.n_cells + 1);
                std::ranges::transform(
                    probabilities.subspan(factor.offset + s * factor.n_cells, factor.n_cells),
                    by_cell.begin(), scaled);
                by_cell.back() = entry(0);  // For padding.
                std::ranges::transform(factor.cells, state, [&](size_t cell) { return by_cell[cell]; });
            }
            kernels_for<Real>().extend(table, n_rows, node.width, states.data(), factor.radix, logarithms_);
            n_rows *= factor.radix;
        }
    }
}

template <typename Real>
Real Tables<Real>::entry(double factor) const {
    return static_cast<Real>(logarithms_ ? std::log(factor) : factor);
}

template <typename Real>
void Tables<Real>::set_proportions(std::span<const double> proportions) {
    Real* row = values_.data() + plan_.table_size;
    Real* padding = std::ranges::transform(proportions, row, [&](double p) { return entry(p); }).out;
    std::fill(padding, row + plan_.nodes.back().width, entry(0));
}

template <typename Real>
Sweep<Real>::Sweep(const Tables<Real>& tables, std::span<const uint8_t> codes, bool counting)
    : tables_(tables),
      plan_(tables.plan()),
      kernels_(kernels_for<Real>()),
      codes_(codes),
      counting_(counting),
      n_rows_(codes.size() / plan_.n_leaves),
      capacity_(std::clamp<size_t>(std::min(n_rows_, kBlockBytes / sizeof(Real) / plan_.scratch_size), 1,
                                   kMaxBlock)),
      scratch_(capacity_ * plan_.scratch_size),
      sums_(counting ? plan_.table_size + 2 * plan_.nodes.back().width : 0) {
    if (kIsFloat<Real>) shifts_.fill(-std::numbers::ln2 * static_cast<double>(plan_.n_items));
    const Node& root = plan_.nodes.back();
    if (counting) std::fill_n(sums_.data(), plan_.table_size + 2 * root.width, 0);
    block_ = {0, 0, root.width, rows_of(root).data, scales_.data()};
}

template <typename Real>
Rows<Real> Sweep<Real>::rows_of(const Node& node) const {
    return {scratch_.data() + node.start * capacity_, block_.n_rows, node.width / plan_.tile, plan_.tile};
}

template <typename Real>
const Input<Real>* Sweep<Real>::inputs_of(const Node& node) {
    std::ranges::transform(node.children, inputs_.begin(), [&](const Edge& edge) -> Input<Real> {
        const Node& child = plan_.nodes[edge.node];
        if (child.children.empty()) {
            return {tables_.values() + child.start, sums_.data() + child.start,
                    &codes_[child.leaf * n_rows_ + block_.first], edge.columns.data(), child.width};
        }
        Real* rows = scratch_.data() + child.start * capacity_;
        return {rows, rows, kOwnRow.data(), edge.columns.data(), child.width};
    });
    return inputs_.data();
}

template <typename Real>
bool Sweep<Real>::next(size_t end) {
    block_.first += block_.n_rows;
    const size_t n = block_.n_rows = std::min(capacity_, std::min(end, n_rows_) - block_.first);
    if (n == 0) return false;
    const Node& root = plan_.nodes.back();
    for (const Node& node : plan_.nodes) {
        if (node.children.empty()) continue;
        kernels_.combine(rows_of(node), inputs_of(node), node.children.size(), tables_.logarithms(),
                         &node == &root ? tables_.proportions() : nullptr,
                         &node == &root ? totals_.data() : nullptr);
    }
    if constexpr (!kIsFloat<Real>) {
        if (tables_.logarithms()) kernels().exponentiate(rows_of(root), totals_.data(), shifts_.data());
    }
    kernels().logarithm(totals_.data(), log_likelihoods_.data(), padded(n));
    for (size_t i = 0; i < n; ++i) {
        scales_[i] = 1 / totals_[i];
        log_likelihoods_[i] += shifts_[i];
    }
    return true;
}

template <typename Real>
double Sweep<Real>::count(const double* weights) {
    const auto too_small = [](double total) { return total < kLeastFloatTotal; };
    if (kIsFloat<Real> && std::ranges::count_if(std::span(totals_).first(block_.n_rows), too_small) > 0)
        return NAN;
    for (size_t i = 0; weights != nullptr && i < block_.n_rows; ++i) {
        weighted_[i] = scales_[i] * weights[i];
        log_likelihoods_[i] *= weights[i];
    }
    if (counting_) spread(weights == nullptr ? scales_.data() : weighted_.data());
    return std::reduce(log_likelihoods_.begin(), log_likelihoods_.begin() + block_.n_rows);
}

template <typename Real>
void Sweep<Real>::spread(const double* scales) {
    kernels_.add_posteriors(rows_of(plan_.nodes.back()), scales_.data(), scales,
                            sums_.data() + plan_.table_size);
    for (size_t n = plan_.nodes.size(); n-- > 0;) {
        const Node& node = plan_.nodes[n];
        if (node.children.empty()) continue;
        for (const Edge& edge : node.children) {
            const Node& child = plan_.nodes[edge.node];
            if (!child.children.empty())
                std::fill_n(scratch_.data() + child.start * capacity_, block_.n_rows * child.width, 0);
        }
        kernels_.spread(rows_of(node), inputs_of(node), node.children.size(),
                        n + 1 == plan_.nodes.size() ? scales : nullptr);
    }
}

template <typename Real>
void Sweep<Real>::take_classes(double* counts, double* squares) {
    Real* sums = sums_.data() + plan_.table_size;
    const size_t width = plan_.nodes.back().width;
    for (size_t c = 0; c < plan_.n_classes; ++c) {
        counts[c] += sums[c];
        squares[c] += sums[width + c];
    }
    std::fill_n(sums, 2 * width, 0);
}

template <typename Real>
void Sweep<Real>::fold(std::span<double> counts) {
    std::vector<Real> states(3 * widest_leaf(plan_));
    for (const Node& node : plan_.nodes) {
        size_t n_rows = node.n_rows;
        for (size_t f = node.factors.size(); f-- > 0;) {
            const Factor& factor = node.factors[f];
            n_rows /= factor.radix;
            kernels_.fold(sums_.data() + node.start, n_rows, node.width, states.data(), factor.radix);
            for (size_t s = 0; s < kNotGiven; ++s) {
                for (size_t c = 0; c < node.width; ++c) {
                    if (factor.cells[c] == factor.n_cells) continue;
                    counts[factor.offset + s * factor.n_cells + factor.cells[c]] +=
                        states[s * node.width + c];
                }
            }
        }
    }
}

template class Tables<float>;
template class Tables<double>;
template class Sweep<float>;
template class Sweep<double>;

}  // namespace cogdiag
