#include <optional>

#include "bindings/bindings.hpp"
#include "core/search.hpp"

namespace cogdiag {
namespace {

using Numbers = std::pair<Array<double>, Array<double>>;

using PartArguments = std::tuple<Planes, Weights, size_t>;

Solution calibrate(const Structure& structure, const std::vector<PartArguments>& examinees,
                   std::optional<size_t> starts, const std::vector<Numbers>& initial, double tolerance,
                   size_t max_passes, uint64_t seed, int threads, const py::object& progress) {
    std::vector<Part> parts;
    for (const auto& [planes, weights, group] : examinees) {
        require(group < structure.n_groups(), "there is no such group");
        parts.push_back({view(planes, structure.items().size(), weights), group});
    }
    require(starts.value_or(1) <= 100000 && starts.value_or(1) + initial.size() > 0,
            "expected 1 to 100,000 starts");
    double done = 0;
    SearchOptions options{starts, {}, tolerance, max_passes, seed, [&](double share) { done = share; }};
    for (const auto& [success, proportions] : initial)
        options.initial.push_back({to_vector(success), to_vector(proportions)});
    return unlocked(
        threads, [&](Team& team) { return search(structure, Sample(structure, parts, team), options, team); },
        [&] {
            if (!progress.is_none()) progress(done);
        });
}

}  // namespace

void bind_calibration(py::module_& module) {
    module.def("calibrate", calibrate, "structure"_a, "parts"_a.noconvert(), py::kw_only(), "starts"_a,
               "initial"_a, "tolerance"_a, "max_passes"_a, "seed"_a, "threads"_a, "progress"_a);
    sealed<Solution>(module, "Solution")
        .def_property_readonly("success", [](const Solution& s) { return to_array(s.estimates.success); })
        .def_property_readonly("proportions",
                               [](const Solution& s) { return to_array(s.estimates.proportions); })
        .def_readonly("deviance", &Solution::deviance)
        .def_readonly("remaining", &Solution::remaining)
        .def_readonly("converged", &Solution::converged)
        .def_readonly("passes", &Solution::passes)
        .def_readonly("starts", &Solution::starts)
        .def_readonly("agreed", &Solution::agreed);
}

}  // namespace cogdiag
