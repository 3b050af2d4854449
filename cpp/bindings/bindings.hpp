// What the bindings share. Each binding checks its arguments, releases the GIL and delegates.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <span>
#include <string_view>

#include "core/responses.hpp"
#include "core/scorer.hpp"
#include "core/team.hpp"

namespace cogdiag {

namespace py = pybind11;
using namespace py::literals;

template <typename T>
using Array = py::array_t<T, py::array::c_style>;
using Planes = py::array_t<uint8_t, 0>;

inline void require(bool condition, const char* message) {
    if (!condition) throw py::value_error(message);
}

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

// The place of a name in a list.
template <typename Enum>
Enum parse(std::string_view name, std::initializer_list<std::string_view> names) {
    const auto* found = std::ranges::find(names, name);
    require(found != names.end(), "unknown name");
    return static_cast<Enum>(found - names.begin());
}

inline Responses view(const Planes& planes, size_t n_items) {
    require(planes.ndim() == 2 && static_cast<size_t>(planes.shape(0)) == count_planes(n_items) &&
                planes.strides(0) >= 0 && (planes.strides(1) == 1 || planes.shape(1) <= 1),
            "expected packed responses, with a row per four items");
    return {planes.data(), static_cast<size_t>(planes.strides(0)), static_cast<size_t>(planes.shape(1)),
            n_items};
}

inline Decision checked_decision(const Scorer& scorer, std::string_view rule,
                                 std::span<const double> thresholds) {
    require(thresholds.size() == scorer.structure().n_skills(), "expected a threshold per skill");
    return {parse<Rule>(rule, {"eap", "map", "mle"}), thresholds};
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
void bind_calibration(py::module_& module);
void bind_scoring(py::module_& module);

}  // namespace cogdiag
