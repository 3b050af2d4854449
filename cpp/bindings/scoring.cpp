#include "bindings/bindings.hpp"
#include "core/sample.hpp"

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

py::tuple expect(const Scorer& scorer, const Planes& planes, int threads) {
    const Responses responses = view(planes, scorer.structure().items().size());
    const Expectation expectation = unlocked(threads, [&](Team& team) {
        return Sample(scorer.structure(), responses, team).expect(scorer.probabilities(), team);
    });
    return py::make_tuple(expectation.log_likelihood, to_array(expectation.counts));
}

}  // namespace

void bind_scoring(py::module_& module) {
    py::classh<Scorer>(module, "Scorer")
        .def(py::init(&make_scorer), "needs"_a, "profiles"_a, "success"_a, "proportions"_a)
        .def("expect", expect, "planes"_a.noconvert(), "threads"_a)
        .def("score", score, "planes"_a.noconvert(), "rule"_a, "thresholds"_a, "threads"_a);
}

}  // namespace cogdiag
