#include <optional>

#include "bindings/bindings.hpp"
#include "core/search.hpp"

namespace cogdiag {
namespace {

using Numbers = std::pair<Array<double>, Array<double>>;
using PartArguments = std::tuple<Planes, Weights, size_t>;
using Sums = std::pair<double, Array<double>>;  // An Expectation, as Python adds it up.

// A sample, with the Python objects that it points into.
struct OwnedSample {
    const Structure* structure;
    std::vector<PartArguments> parts;
    std::unique_ptr<Source> source;
};

OwnedSample make_sample(const Structure& structure, std::vector<PartArguments> examinees, int threads) {
    std::vector<Part> parts;
    for (const auto& [planes, weights, group] : examinees) {
        require(group < structure.n_groups(), "there is no such group");
        parts.push_back({view(planes, structure.items().size(), weights), group});
    }
    return {&structure, std::move(examinees),
            unlocked(threads, [&](Team& team) { return std::make_unique<Sample>(structure, parts, team); })};
}

OwnedSample subsample(const OwnedSample& sample, size_t n_rows, uint64_t seed, int threads) {
    require(n_rows > 0 && n_rows <= sample.source->n_rows(), "expected some of the rows");
    return {sample.structure, {}, unlocked(threads, [&](Team& team) {
                return sample.source->subsample(n_rows, seed, team);
            })};
}

Sums expect(const OwnedSample& sample, const Array<double>& array, int pass, int threads) {
    require(pass >= 0 && pass <= static_cast<int>(Pass::kLikelihood), "there is no such kind of pass");
    const std::vector<double> probabilities = to_vector(array);
    require(probabilities.size() == sample.structure->size() && are_probabilities(probabilities),
            "expected the structure's probabilities");
    const Expectation expectation = unlocked(threads, [&](Team& team) {
        return sample.source->expect(probabilities, static_cast<Pass>(pass), team);
    });
    return {expectation.log_likelihood, to_array(expectation.counts)};
}

// Examinees that only Python can reach. Any of the team's threads may call, and takes the GIL to do so;
// the team carries an exception back to the caller.
class PythonSource : public Source {
  public:
    explicit PythonSource(const py::object& source)
        : n_rows_(source.attr("n_rows").cast<size_t>()),
          cost_(source.attr("cost").cast<double>()),
          source_(new py::object(source), release) {
        require(n_rows_ > 0 && cost_ > 0, "expected some examinees");
    }

    [[nodiscard]] size_t n_rows() const override { return n_rows_; }
    [[nodiscard]] double cost() const override { return cost_; }

    [[nodiscard]] Expectation expect(std::span<const double> probabilities, Pass pass,
                                     Team& team) const override {
        team.check();
        const py::gil_scoped_acquire locked;
        const Array<double> array(static_cast<py::ssize_t>(probabilities.size()), probabilities.data());
        const auto [log_likelihood, counts] =
            source_->attr("expect")(array, static_cast<int>(pass)).cast<Sums>();
        Expectation expectation{log_likelihood, to_vector(counts)};
        require(are_counts(expectation.counts), "expected counts");
        return expectation;
    }

    [[nodiscard]] std::unique_ptr<Source> subsample(size_t n_rows, uint64_t seed, Team&) const override {
        const py::gil_scoped_acquire locked;
        return std::make_unique<PythonSource>(source_->attr("subsample")(n_rows, seed));
    }

  private:
    static void release(py::object* object) {
        const py::gil_scoped_acquire locked;
        delete object;
    }

    size_t n_rows_;
    double cost_;
    std::unique_ptr<py::object, void (*)(py::object*)> source_;
};

std::vector<Estimates> to_estimates(const std::vector<Numbers>& numbers) {
    std::vector<Estimates> estimates;
    estimates.reserve(numbers.size());
    for (const auto& [success, proportions] : numbers)
        estimates.push_back({to_vector(success), to_vector(proportions)});
    return estimates;
}

Solution calibrate(const Structure& structure, const py::object& examinees, std::optional<size_t> starts,
                   const std::vector<Numbers>& initial, const std::vector<Numbers>& axes, double tolerance,
                   size_t max_passes, uint64_t seed, bool with_deviance, int threads,
                   const py::object& progress) {
    const auto* sample = py::isinstance<OwnedSample>(examinees) ? examinees.cast<OwnedSample*>() : nullptr;
    require(sample == nullptr || sample->structure == &structure, "the sample is for another structure");
    const auto remote = sample == nullptr ? std::make_unique<PythonSource>(examinees) : nullptr;
    const Source& source = sample == nullptr ? *remote : *sample->source;
    require(starts.value_or(1) <= 100000 && starts.value_or(1) + initial.size() > 0,
            "expected 1 to 100,000 starts");
    double done = 0;
    SearchOptions options{starts,
                          to_estimates(initial),
                          to_estimates(axes),
                          tolerance,
                          max_passes,
                          seed,
                          with_deviance,
                          [&](double share) { done = share; }};
    return unlocked(
        threads, [&](Team& team) { return search(structure, source, options, team); },
        [&] {
            if (!progress.is_none()) progress(done);
        });
}

}  // namespace

void bind_calibration(py::module_& module) {
    sealed<OwnedSample>(module, "Sample")
        .def_static("create", make_sample, "structure"_a, "parts"_a.noconvert(), "threads"_a,
                    py::keep_alive<0, 1>())
        .def_property_readonly("n_rows", [](const OwnedSample& sample) { return sample.source->n_rows(); })
        .def_property_readonly("cost", [](const OwnedSample& sample) { return sample.source->cost(); })
        .def("expect", expect, "probabilities"_a, "kind"_a, "threads"_a)
        .def("subsample", subsample, "n_rows"_a, "seed"_a, "threads"_a, py::keep_alive<0, 1>());
    module.def("calibrate", calibrate, "structure"_a, "source"_a, py::kw_only(), "starts"_a, "initial"_a,
               "axes"_a = py::tuple(), "tolerance"_a, "max_passes"_a, "seed"_a, "with_deviance"_a = true,
               "threads"_a, "progress"_a);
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
