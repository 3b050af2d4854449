#include <optional>

#include "bindings/bindings.hpp"
#include "core/search.hpp"

namespace cogdiag {
namespace {

using Numbers = std::pair<Array<double>, Array<double>>;

Estimates to_estimates(const Numbers& numbers) {
    return {to_vector(numbers.first), to_vector(numbers.second)};
}

Item make_item(Profile skills, const std::optional<Array<double>>& design, std::string_view link,
               bool monotone) {
    return {skills, design ? to_vector(*design) : std::vector<double>{},
            parse<Link>(link, {"identity", "logit", "log"}), monotone};
}

Array<double> maximise_item(const Item& item, const Array<double>& right, const Array<double>& wrong) {
    const auto cells = item.cell_of_pattern();
    const std::array by_pattern{to_vector(wrong), to_vector(right)};
    std::vector<double> counts(2 * item.n_cells());
    for (size_t answer = 0; answer < 2; ++answer) {
        require(by_pattern[answer].size() == cells.size(), "expected a count per pattern");
        for (size_t p = 0; p < cells.size(); ++p) {
            require(by_pattern[answer][p] >= 0 && by_pattern[answer][p] < 1e100, "expected counts");
            counts[answer * item.n_cells() + cells[p]] += by_pattern[answer][p];
        }
    }
    std::vector<double> probabilities(counts.size());
    std::vector<double> coefficients;
    item.maximise(counts, probabilities, coefficients);
    std::vector<double> success;
    for (const size_t cell : cells) success.push_back(probabilities[item.n_cells() + cell]);
    return to_array(success);
}

Solution calibrate(const Structure& structure, const Planes& planes, std::optional<size_t> starts,
                   const std::vector<Numbers>& initial, double tolerance, size_t max_passes, uint64_t seed,
                   int threads, const py::object& progress) {
    const Responses responses = view(planes, structure.items().size());
    require(starts.value_or(1) + initial.size() > 0 && starts.value_or(1) <= 100000,
            "expected 1 to 100,000 starts");
    std::atomic<double> done = 0;
    SearchOptions options{starts, {}, tolerance, max_passes, seed, [&](double share) { done = share; }};
    for (const Numbers& numbers : initial) options.initial.push_back(to_estimates(numbers));
    return unlocked(
        threads,
        [&](Team& team) { return search(structure, Sample(structure, responses, team), options, team); },
        [&] {
            if (!progress.is_none()) progress(done.load());
        });
}

}  // namespace

void bind_calibration(py::module_& module) {
    py::classh<Item>(module, "Item")
        .def(py::init(&make_item), "skills"_a, "design"_a, "link"_a, "monotone"_a)
        .def("maximise", maximise_item, "right"_a, "wrong"_a);
    py::classh<Structure>(module, "Structure")
        .def(py::init([](std::vector<Item> items, const Array<Profile>& profiles) {
                 return Structure(std::move(items), to_vector(profiles), true);
             }),
             "items"_a, "profiles"_a)
        .def_property_readonly("n_classes",
                               [](const Structure& structure) { return structure.classes().size(); })
        .def("calibrate", calibrate, "planes"_a.noconvert(), py::kw_only(), "starts"_a, "initial"_a,
             "tolerance"_a, "max_passes"_a, "seed"_a, "threads"_a, "progress"_a);
    py::classh<Solution>(module, "Solution")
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
