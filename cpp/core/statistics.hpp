// The sums over examinees behind fit statistics, standard errors and reliability. All are weighted.
#pragma once

#include <span>
#include <vector>

#include "core/scorer.hpp"

namespace cogdiag {

// Numbers for each examinee. Column c is m * scale + shift, where m is the posterior mean of the matrix's
// column, and scale and shift depend on the answer to item items[c].
struct Features {
    std::vector<double> matrix;  // Profiles by columns; empty if every m is 0.
    std::vector<size_t> items;
    std::vector<double> scales;  // Answers (wrong, right, not given) by columns.
    std::vector<double> shifts;
    size_t n_squared = 0;  // This many of the last columns are then squared.
};

// Columns by columns.
std::vector<double> sum_products(const Scorer& scorer, Responses responses, const Features& features,
                                 Team& team);

// Columns by profiles: the products with the posterior.
std::vector<double> sum_by_profile(const Scorer& scorer, Responses responses, const Features& features,
                                   Team& team);

// Two tables of items by items, over those who answered both: the posterior chances that both are right,
// and that the first is.
std::vector<double> sum_expected_pairs(const Scorer& scorer, Responses responses, Team& team);

// Rows of an entry per profile: the examinees assigned to it; their posterior in it; everyone's posterior in
// it; its square; and for each skill the posterior of those assigned that skill. Then each skill's squared
// mastery probability, and with `confusion` the posterior by assigned profile and by profile.
// The scorer assigns the profiles, and the posteriors are the judge's.
std::vector<double> sum_classifications(const Scorer& scorer, const Scorer& judge, Responses responses,
                                        Decision decision, bool confusion, Team& team);

// Each examinee's log-likelihood, standardised under their likeliest profile.
void standardise_likelihoods(const Scorer& scorer, Responses responses, double* out, Team& team);

}  // namespace cogdiag
