// What the bindings share. Each binding checks its arguments, releases the GIL and delegates.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "core/require.hpp"
#include "core/responses.hpp"
#include "core/scorer.hpp"
#include "core/team.hpp"

namespace cogdiag {

namespace py = pybind11;
using namespace py::literals;

template <typename T>
using Array = py::array_t<T, py::array::c_style>;
using Planes = py::array_t<uint8_t, 0>;
using Weights = std::optional<Array<double>>;

template <typename T>
std::vector<T> to_vector(const Array<T>& array) {
    std::vector<T> values(static_cast<size_t>(array.size()));
    if (!values.empty()) std::memcpy(values.data(), array.data(), values.size() * sizeof(T));
    return values;
}

template <typename T>
Array<T> to_array(const std::vector<T>& values) {
    return Array<T>(static_cast<py::ssize_t>(values.size()), values.data());
}

inline Array<double> to_matrix(const std::vector<double>& values, size_t row_length) {
    return Array<double>({row_length == 0 ? 0 : values.size() / row_length, row_length}, values.data());
}

// The place of a name in a list.
template <typename Enum>
Enum parse(std::string_view name, std::initializer_list<std::string_view> names) {
    const auto* found = std::ranges::find(names, name);
    require(found != names.end(), "unknown name");
    return static_cast<Enum>(found - names.begin());
}

inline Responses view(const Planes& planes, size_t n_items, const Weights& weights = {}) {
    require(planes.ndim() == 2 && static_cast<size_t>(planes.shape(0)) == count_planes(n_items) &&
                planes.strides(0) >= 0 && (planes.strides(1) == 1 || planes.shape(1) <= 1),
            "expected packed responses, with a row per four items");
    const auto n_rows = static_cast<size_t>(planes.shape(1));
    require(!weights || (std::cmp_equal(weights->size(), n_rows) &&
                         reinterpret_cast<uintptr_t>(weights->data()) % alignof(double) == 0 &&
                         are_counts({weights->data(), n_rows})),
            "expected a weight per examinee");
    return {planes.data(), static_cast<size_t>(planes.strides(0)), n_rows, n_items,
            weights ? weights->data() : nullptr};
}

inline Decision checked_decision(const Scorer& scorer, std::string_view rule,
                                 std::span<const double> thresholds) {
    require(thresholds.size() == scorer.structure().n_skills(), "expected a threshold per skill");
    return {parse<Rule>(rule, {"eap", "map", "mle"}), thresholds};
}

// A class whose objects come from its static methods alone: __new__ would give one that was never
// constructed.
template <typename T>
py::classh<T> sealed(py::module_& module, const char* name) {
    return {module, name, py::is_final(), py::custom_type_setup([](PyHeapTypeObject* heap) {
                heap->ht_type.tp_flags |= Py_TPFLAGS_DISALLOW_INSTANTIATION;
            })};
}

// Runs work(team) without the GIL. Ctrl-C, or an exception from `tick`, cancels it.
template <typename Work>
auto unlocked(int threads, Work work, const std::function<void()>& tick = [] {}) {
    Team team(threads, [&] {
        const py::gil_scoped_acquire locked;
        if (PyErr_CheckSignals() != 0) throw py::error_already_set();
        tick();
    });
    const py::gil_scoped_release released;
    return work(team);
}

void bind_responses(py::module_& module);
void bind_lines(py::module_& module);
void bind_structure(py::module_& module);
void bind_calibration(py::module_& module);
void bind_scoring(py::module_& module);

}  // namespace cogdiag
