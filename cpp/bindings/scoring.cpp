#include "bindings/bindings.hpp"
#include "core/sample.hpp"
#include "core/statistics.hpp"

namespace cogdiag {
namespace {

std::unique_ptr<Scorer> make_scorer(const Array<Profile>& needs, const Array<Profile>& profiles,
                                    const Array<double>& success, const Array<double>& proportions) {
    return std::make_unique<Scorer>(to_vector(needs), to_vector(profiles),
                                    Estimates{to_vector(success), to_vector(proportions)});
}

py::tuple score(const Scorer& scorer, const Planes& planes, std::string_view rule,
                const std::vector<double>& thresholds, int threads) {
    const Responses responses = view(planes, scorer.structure().items().size());
    const Decision decision = checked_decision(scorer, rule, thresholds);
    const py::ssize_t n = planes.shape(1);
    Array<double> mastery({thresholds.size(), responses.n_rows});
    Array<Profile> mastered(n);
    Array<Profile> decided(n);
    Array<double> profile_probability(n);
    Array<int32_t> answered(n);
    Array<int32_t> total(n);
    const Scores scores{mastery.mutable_data(),  mastered.mutable_data(),
                        decided.mutable_data(),  profile_probability.mutable_data(),
                        answered.mutable_data(), total.mutable_data()};
    unlocked(threads, [&](Team& team) { scorer.score(responses, decision, scores, team); });
    return py::make_tuple(mastery, mastered, decided, profile_probability, answered, total);
}

Responses view_for(const Scorer& scorer, const Planes& planes, const Weights& weights) {
    return view(planes, scorer.structure().items().size(), weights);
}

py::tuple expect(const Scorer& scorer, const Planes& planes, const Weights& weights, int threads) {
    const Responses responses = view_for(scorer, planes, weights);
    Expectation expectation = unlocked(threads, [&](Team& team) {
        return Sample(scorer.structure(), {{responses, 0}}, team)
            .expect(scorer.probabilities(), Pass::kExact, team);
    });
    expectation.counts.resize(scorer.structure().size());
    return py::make_tuple(expectation.log_likelihood, to_array(expectation.counts));
}

Features make_features(const Array<double>& matrix, std::vector<size_t> items, const Array<double>& scales,
                       const Array<double>& shifts, size_t n_squared) {
    return {to_vector(matrix), std::move(items), to_vector(scales), to_vector(shifts), n_squared};
}

template <auto Sum>
Array<double> sum_features(const Scorer& scorer, const Planes& planes, const Weights& weights, int threads,
                           const Features& features) {
    const Responses responses = view_for(scorer, planes, weights);
    const auto sums = unlocked(threads, [&](Team& team) { return Sum(scorer, responses, features, team); });
    return to_matrix(sums, sums.size() / features.items.size());
}

Array<double> expected_pairs(const Scorer& scorer, const Planes& planes, const Weights& weights,
                             int threads) {
    const Responses responses = view_for(scorer, planes, weights);
    return to_matrix(
        unlocked(threads, [&](Team& team) { return sum_expected_pairs(scorer, responses, team); }),
        responses.n_items);
}

Array<double> classifications(const Scorer& scorer, const Planes& planes, const Weights& weights, int threads,
                              std::string_view rule, const std::vector<double>& thresholds, bool confusion,
                              const Scorer& judge) {
    const Responses responses = view_for(scorer, planes, weights);
    const Decision decision = checked_decision(scorer, rule, thresholds);
    return to_array(unlocked(threads, [&](Team& team) {
        return sum_classifications(scorer, judge, responses, decision, confusion, team);
    }));
}

Array<double> person_fit(const Scorer& scorer, const Planes& planes, int threads) {
    const Responses responses = view_for(scorer, planes, {});
    Array<double> values(planes.shape(1));
    unlocked(threads, [&, out = values.mutable_data()](Team& team) {
        standardise_likelihoods(scorer, responses, out, team);
    });
    return values;
}

}  // namespace

void bind_scoring(py::module_& module) {
    const auto planes = "planes"_a.noconvert();
    sealed<Features>(module, "Features")
        .def_static("create", make_features, "matrix"_a, "items"_a, "scales"_a, "shifts"_a,
                    "n_squared"_a = 0);
    sealed<Scorer>(module, "Scorer")
        .def_static("create", make_scorer, "needs"_a, "profiles"_a, "success"_a, "proportions"_a)
        .def("expect", expect, planes, "weights"_a, "threads"_a)
        .def("products", sum_features<sum_products>, planes, "weights"_a, "threads"_a, "features"_a)
        .def("by_profile", sum_features<sum_by_profile>, planes, "weights"_a, "threads"_a, "features"_a)
        .def("expected_pairs", expected_pairs, planes, "weights"_a, "threads"_a)
        .def("classifications", classifications, planes, "weights"_a, "threads"_a, "rule"_a, "thresholds"_a,
             "confusion"_a, "judge"_a)
        .def("person_fit", person_fit, planes, "threads"_a)
        .def("score", score, planes, "rule"_a, "thresholds"_a, "threads"_a);
}

}  // namespace cogdiag
