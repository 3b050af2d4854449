#include "bindings/bindings.hpp"
#include "core/grouping.hpp"
#include "core/overlaps.hpp"

namespace cogdiag {
namespace {

Number number_type(const py::array& array) {
    if (py::isinstance<py::array_t<int8_t>>(array)) return Number::kInt8;
    if (py::isinstance<py::array_t<int64_t>>(array)) return Number::kInt64;
    if (py::isinstance<py::array_t<double>>(array)) return Number::kFloat64;
    if (py::isinstance<py::array_t<uint8_t>>(array) || py::isinstance<py::array_t<bool>>(array))
        return Number::kUInt8;
    if (py::isinstance<py::array_t<int16_t>>(array)) return Number::kInt16;
    if (py::isinstance<py::array_t<int32_t>>(array)) return Number::kInt32;
    if (py::isinstance<py::array_t<float>>(array)) return Number::kFloat32;
    throw py::type_error("unsupported type of number");
}

std::vector<Column> in_steps(const std::vector<Column>& items, const std::vector<int>& tops) {
    require(tops.size() == items.size(), "expected a top score per column");
    std::vector<Column> steps;
    for (size_t j = 0; j < items.size(); ++j) {
        require(tops[j] >= 1 && tops[j] <= INT8_MAX, "expected top scores from 1 to 127");
        for (int point = 1; point <= tops[j]; ++point)
            steps.push_back({items[j].data, items[j].step, items[j].type, point, tops[j]});
    }
    return steps;
}

py::tuple pack_blocks(const std::vector<py::array>& blocks, const std::vector<double>& missing, int threads,
                      const std::vector<int>& tops) {
    require(!blocks.empty(), "expected at least one array");
    std::vector<Column> columns;
    for (const py::array& block : blocks) {
        require((block.ndim() == 1 || block.ndim() == 2) && block.shape(0) == blocks[0].shape(0),
                "expected columns or matrices with equally many rows");
        const Number type = number_type(block);
        const auto* data = static_cast<const char*>(block.data());
        if (block.ndim() == 1) columns.push_back({data, block.strides(0), type});
        for (py::ssize_t j = 0; block.ndim() == 2 && j < block.shape(1); ++j) {
            columns.push_back({data + j * block.strides(1), block.strides(0), type});
        }
    }
    if (!tops.empty()) columns = in_steps(columns, tops);
    const auto n_rows = static_cast<size_t>(blocks[0].shape(0));
    Array<uint8_t> planes({count_planes(columns.size()), n_rows});
    uint8_t* out = planes.mutable_data();
    const auto stray =
        unlocked(threads, [&](Team& team) { return pack(columns, n_rows, missing, out, team); });
    return py::make_tuple(planes, stray ? py::object(py::make_tuple(stray->row, stray->item)) : py::none());
}

py::tuple count(const Planes& planes, size_t n_items) {
    const Responses responses = view(planes, n_items);
    Array<int32_t> answered(planes.shape(1));
    Array<int32_t> right(planes.shape(1));
    unlocked(1, [&, to_answered = answered.mutable_data(), to_right = right.mutable_data()](Team&) {
        count_answers(responses, to_answered, to_right);
    });
    return py::make_tuple(answered, right);
}

py::tuple sort_by_group(const Planes& planes, size_t n_items, const Weights& weights,
                        const std::optional<Array<int16_t>>& groups, size_t n_groups, int threads) {
    const Responses responses = view(planes, n_items, weights);
    require(n_groups >= 1 && n_groups <= INT16_MAX, "expected 1 to 32,767 groups");
    const int16_t* codes = groups ? groups->data() : nullptr;
    require(!groups || (groups->size() == planes.shape(1) &&
                        reinterpret_cast<uintptr_t>(codes) % alignof(int16_t) == 0),
            "expected a group per examinee");
    const Grouping grouping =
        unlocked(threads, [&](Team& team) { return Grouping(responses, codes, n_groups, team); });
    const bool in_order = n_groups == 1 && grouping.n_rows() == responses.n_rows;
    Array<uint8_t> sorted({in_order ? 0 : responses.n_planes(), grouping.n_rows()});
    Array<double> sorted_weights(static_cast<py::ssize_t>(weights ? grouping.n_rows() : 0));
    unlocked(threads,
             [&, to = sorted.mutable_data(), to_weights = sorted_weights.mutable_data()](Team& team) {
                 for (size_t p = 0; p < responses.n_planes() && !in_order; ++p)
                     grouping.arrange(
                         to + p * grouping.n_rows(),
                         [from = responses.plane(p)](size_t row) { return from[row]; }, team);
                 if (weights)
                     grouping.arrange(to_weights, [&](size_t row) { return responses.weights[row]; }, team);
             });
    return py::make_tuple(in_order ? py::object(planes) : sorted,
                          weights ? py::object(sorted_weights) : py::none(), grouping.ends());
}

Array<double> overlaps(const Array<bool>& given, const Array<double>& weights,
                       const std::vector<size_t>& first, const std::vector<size_t>& second, int threads) {
    require(given.ndim() == 2 && given.shape(0) == weights.size() && first.size() == second.size(),
            "expected a row for each weight, and two items for each pair");
    std::vector<Pair> pairs(first.size());
    std::ranges::transform(first, second, pairs.begin(),
                           [](size_t low, size_t high) { return Pair{low, high}; });
    Array<double> sums({pairs.size(), pairs.size()});
    const std::vector<double> own = to_vector(weights);
    unlocked(threads, [&, to = sums.mutable_data()](Team& team) {
        sum_overlaps(given.data(), static_cast<size_t>(given.shape(1)), own, pairs, to, team);
    });
    return sums;
}

}  // namespace

void bind_responses(py::module_& module) {
    module.def("pack", pack_blocks, "blocks"_a.noconvert(), "missing"_a, "threads"_a,
               "tops"_a = std::vector<int>{});
    module.def("count_answers", count, "planes"_a.noconvert(), "n_items"_a);
    module.def("overlaps", overlaps, "given"_a, "weights"_a, "first"_a, "second"_a, "threads"_a);
    module.def("sort_by_group", sort_by_group, "planes"_a.noconvert(), "n_items"_a, "weights"_a, "groups"_a,
               "n_groups"_a, "threads"_a);
}

}  // namespace cogdiag
