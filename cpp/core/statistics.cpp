#include "core/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>

#include "core/dispatch.hpp"
#include "core/require.hpp"

namespace cogdiag {
namespace {

// Adds up tasks that are long enough to pay for clearing and adding their own sums.
std::vector<double> sum_over(const Scorer& scorer, Responses responses, size_t size, size_t cost_per_row,
                             Team& team, const std::function<void(Responses, std::span<double>)>& add) {
    const size_t stretch =
        std::min(scorer.rows_per_task(), std::max<size_t>(kMaxBlock, (size_t{1} << 24) / cost_per_row));
    const size_t step = stretch * (1 + 32 * size / (stretch * cost_per_row));
    return team.sum(divide_up(responses.n_rows, step), size, [&](size_t task, std::span<double> sum) {
        const size_t end = std::min(responses.n_rows, (task + 1) * step);
        for (size_t first = task * step; first < end; first += stretch) {
            team.check();
            add(responses.rows(first, std::min(stretch, end - first)), sum);
        }
    });
}

std::vector<double> with_row_length(std::span<const double> matrix, size_t length, size_t new_length) {
    std::vector<double> result(matrix.size() / length * new_length);
    for (size_t row = 0; row * length < matrix.size(); ++row) {
        std::copy_n(&matrix[row * length], std::min(length, new_length), &result[row * new_length]);
    }
    return result;
}

// Profiles by items, in padded rows.
std::vector<double> success_by_profile(const Scorer& scorer) {
    const Structure& structure = scorer.structure();
    std::vector<double> table;
    for (const Profile profile : structure.classes()) {
        for (const Item& item : structure.items()) {
            table.push_back(scorer.probabilities()[structure.offset(item.block) + structure.n_cells(item) +
                                                   item.cell(profile)]);
        }
        table.resize(padded(table.size()));
    }
    return table;
}

// Adds to two tables of n by n, for each pair of these items, the chances that both are right and that the
// first is.
void add_pairs(std::span<const size_t> items, std::span<const double> mass, std::span<const double> success,
               std::span<double> tables, size_t n) {
    const size_t width = padded(items.size() + 1);  // The extra column of ones gives the second table.
    std::vector<double> rows(mass.size() * width);
    for (size_t c = 0; c < mass.size(); ++c) {
        const double root = rows[c * width + items.size()] = std::sqrt(mass[c]);
        for (size_t a = 0; a < items.size(); ++a)
            rows[c * width + a] = root * success[c * padded(n) + items[a]];
    }
    std::vector<double> products(items.size() * width);
    kernels().add_product(products.data(), width, {rows.data(), 1, width}, rows.data(), width, items.size(),
                          width, mass.size());
    for (size_t a = 0; a < items.size(); ++a) {
        for (size_t b = 0; b < items.size(); ++b) {
            tables[items[a] * n + items[b]] += products[a * width + b];
            tables[(n + items[a]) * n + items[b]] += products[a * width + items.size()];
        }
    }
}

class FeatureRows {
  public:
    FeatureRows(const Scorer& scorer, const Features& features)
        : scorer_(scorer), features_(features), n_(features.items.size()), width_(padded(n_)) {
        require(n_ > 0 && n_ <= 30000 &&
                    std::ranges::max(features.items) < scorer.structure().items().size() &&
                    features.scales.size() == 3 * n_ && features.shifts.size() == 3 * n_ &&
                    features.n_squared <= n_ &&
                    (features.matrix.empty() ||
                     features.matrix.size() == scorer.structure().classes().size() * n_),
                "the parts of the features differ in size");
        matrix_ = with_row_length(features.matrix, n_, width_);
    }

    [[nodiscard]] size_t width() const { return width_; }

    // Hands on each block's rows: times the root of the weight, or with `for_joint` times the weight and
    // the scale that makes the block's joint a posterior.
    void each_block(Responses responses, bool for_joint,
                    const std::function<void(const double*, const Posteriors<double>&)>& consume) const {
        const std::vector<uint8_t> codes = scorer_.tables().plan().encode(responses);
        Sweep sweep(scorer_.tables(), codes, false);
        const Buffer rows(kMaxBlock * width_);
        std::vector<size_t> places(responses.n_items);
        while (sweep.next()) {
            const Posteriors<double>& block = sweep.block();
            std::fill_n(rows.data(), block.n_rows * width_, 0.0);
            kernels().add_product(rows.data(), width_, {block.joint, block.width, 1}, matrix_.data(), width_,
                                  block.n_rows, width_, matrix_.size() / width_);
            for (size_t i = 0; i < block.n_rows; ++i) {
                for (size_t j = 0; j < places.size(); ++j)
                    places[j] = responses.answer(block.first + i, j) * n_;
                double* row = rows.data() + i * width_;
                for (size_t c = 0; c < n_; ++c) {
                    const size_t place = places[features_.items[c]] + c;
                    row[c] = row[c] * block.scales[i] * features_.scales[place] + features_.shifts[place];
                }
                for (size_t c = n_ - features_.n_squared; c < n_; ++c) row[c] *= row[c];
                const double weight = responses.weight(block.first + i);
                const double factor = for_joint ? weight * block.scales[i] : std::sqrt(weight);
                for (size_t c = 0; c < n_; ++c) row[c] *= factor;
            }
            consume(rows.data(), block);
        }
    }

  private:
    const Scorer& scorer_;
    const Features& features_;
    size_t n_;
    size_t width_;
    std::vector<double> matrix_;
};

}  // namespace

std::vector<double> sum_products(const Scorer& scorer, Responses responses, const Features& features,
                                 Team& team) {
    const FeatureRows maker(scorer, features);
    const size_t n = features.items.size();
    const size_t width = maker.width();
    std::vector<double> sums =
        sum_over(scorer, responses, width * width, width * width / 2, team,
                 [&](Responses part, std::span<double> sum) {
                     // Rows are gathered until there are enough to pay for a visit to every sum.
                     const Buffer waiting(2 * kMaxBlock * width);
                     size_t n_waiting = 0;
                     const auto flush = [&] {
                         for (size_t c = 0; c < width; c += kLanes) {
                             kernels().add_product(&sum[c * width], width, {waiting.data() + c, 1, width},
                                                   waiting.data(), width, kLanes, c + kLanes, n_waiting);
                         }
                         n_waiting = 0;
                     };
                     maker.each_block(part, false, [&](const double* rows, const Posteriors<double>& block) {
                         std::copy_n(rows, block.n_rows * width, waiting.data() + n_waiting * width);
                         n_waiting += block.n_rows;
                         if (n_waiting >= kMaxBlock) flush();
                     });
                     flush();
                 });
    std::vector<double> products(n * n);
    for (size_t a = 0; a < n; ++a) {
        for (size_t b = 0; b < n; ++b) products[a * n + b] = sums[std::max(a, b) * width + std::min(a, b)];
    }
    return products;
}

std::vector<double> sum_by_profile(const Scorer& scorer, Responses responses, const Features& features,
                                   Team& team) {
    const FeatureRows maker(scorer, features);
    const size_t n = features.items.size();
    const size_t n_profiles = scorer.structure().classes().size();
    const size_t step = padded(n_profiles);
    const auto add = [&](Responses part, std::span<double> sum) {
        maker.each_block(part, true, [&](const double* rows, const Posteriors<double>& block) {
            kernels().add_product(sum.data(), step, {rows, 1, maker.width()}, block.joint, block.width, n,
                                  step, block.n_rows);
        });
    };
    return with_row_length(sum_over(scorer, responses, n * step, n * step, team, add), step, n_profiles);
}

// Where most items were answered, it is quicker to count everyone, take off those who miss the one item or
// the other, and put back those who miss both.
std::vector<double> sum_expected_pairs(const Scorer& scorer, Responses responses, Team& team) {
    const size_t n = responses.n_items;
    const size_t n_profiles = scorer.structure().classes().size();
    const std::vector<double> success = success_by_profile(scorer);
    // After the two tables come the posteriors of those who miss each item, and of everyone so counted.
    const auto masses = [&](size_t item) { return 2 * n * n + item * n_profiles; };
    std::vector<double> sums =
        sum_over(scorer, responses, masses(n + 1), 64 * n, team, [&](Responses part, std::span<double> sum) {
            // Posteriors are pooled first over those who answered the same items.
            std::map<std::string, std::vector<double>> by_gaps;
            std::string gaps(part.n_planes(), '\0');
            const std::vector<uint8_t> codes = scorer.tables().plan().encode(part);
            for (Sweep sweep(scorer.tables(), codes, false); sweep.next();) {
                const Posteriors<double>& block = sweep.block();
                for (size_t i = 0; i < block.n_rows; ++i) {
                    for (size_t p = 0; p < gaps.size(); ++p)
                        gaps[p] = static_cast<char>(part.plane(p)[block.first + i] & kGapBits);
                    std::vector<double>& mass = by_gaps.try_emplace(gaps, n_profiles).first->second;
                    const double scale = block.scales[i] * part.weight(block.first + i);
                    for (size_t c = 0; c < n_profiles; ++c)
                        mass[c] += scale * block.joint[i * block.width + c];
                }
            }
            for (const auto& [form, mass] : by_gaps) {
                team.check();
                std::array<std::vector<size_t>, 2> sides;
                for (size_t j = 0; j < n; ++j)
                    sides[answer_in(form[j / kItemsPerPlane], j) == kNotGiven ? 1 : 0].push_back(j);
                const auto& [given, missing] = sides;
                add_pairs(missing.size() < given.size() ? missing : given, mass, success,
                          sum.first(2 * n * n), n);
                if (missing.size() >= given.size()) continue;
                const auto add_mass = [&](size_t row) {
                    std::ranges::transform(mass, sum.subspan(masses(row)), &sum[masses(row)], std::plus{});
                };
                std::ranges::for_each(missing, add_mass);
                add_mass(n);
            }
        });
    team.run(n, [&](size_t j) {
        for (size_t c = 0; c < n_profiles; ++c) {
            const double* right = &success[c * padded(n)];
            const double with_first = sums[masses(n) + c] - sums[masses(j) + c];
            for (size_t k = 0; k < n; ++k) {
                const double first_right = right[j] * (with_first - sums[masses(k) + c]);
                sums[j * n + k] += first_right * right[k];
                sums[(n + j) * n + k] += first_right;
            }
        }
    });
    sums.resize(2 * n * n);
    return sums;
}

std::vector<double> sum_classifications(const Scorer& scorer, const Scorer& judge, Responses responses,
                                        Decision decision, bool confusion, Team& team) {
    const auto& profiles = scorer.structure().classes();
    const size_t n = profiles.size();
    const size_t n_skills = scorer.structure().n_skills();
    const size_t margins = (4 + n_skills) * n + n_skills;
    require(
        judge.structure().classes() == profiles && judge.structure().size() == scorer.structure().size() &&
            judge.structure().n_skills() == n_skills && judge.structure().items().size() == responses.n_items,
        "the judge has another structure");
    require(!confusion || n <= 4096, "too many profiles for a table of profiles by profiles");
    return sum_over(scorer, responses, margins + (confusion ? n * n : 0), margins, team,
                    [&](Responses part, std::span<double> sum) {
                        std::vector<size_t> assigned;
                        if (&judge != &scorer)
                            scorer.diagnose(part, decision,
                                            [&](const Diagnosis& own) { assigned.push_back(own.profile); });
                        judge.diagnose(part, decision, [&](Diagnosis diagnosis) {
                            if (!assigned.empty()) diagnosis.profile = assigned[diagnosis.row];
                            const double weight = part.weight(diagnosis.row);
                            const double scale = diagnosis.scale;
                            const double* joint = diagnosis.joint.data();
                            const auto add_posterior = [&](double* row) {
                                for (size_t c = 0; c < n; ++c) row[c] += weight * scale * joint[c];
                            };
                            sum[diagnosis.profile] += weight;
                            sum[n + diagnosis.profile] += weight * scale * joint[diagnosis.profile];
                            add_posterior(&sum[2 * n]);
                            double* squares = &sum[3 * n];
                            for (size_t c = 0; c < n; ++c)
                                squares[c] += weight * (scale * joint[c]) * (scale * joint[c]);
                            for (size_t k = 0; k < n_skills; ++k) {
                                if (((profiles[diagnosis.profile] >> k) & 1) != 0)
                                    add_posterior(&sum[(4 + k) * n]);
                                sum[(4 + n_skills) * n + k] +=
                                    weight * diagnosis.mastery[k] * diagnosis.mastery[k];
                            }
                            if (confusion) add_posterior(&sum[margins + diagnosis.profile * n]);
                        });
                    });
}

void standardise_likelihoods(const Scorer& scorer, Responses responses, double* out, Team& team) {
    const std::vector<double> success = success_by_profile(scorer);
    std::vector<double> logits(success.size());
    std::ranges::transform(success, logits.begin(),
                           [](double p) { return std::log(possible(p) / possible(1 - p)); });
    const size_t step = scorer.rows_per_task();
    team.run(divide_up(responses.n_rows, step), [&](size_t task) {
        const Responses part = responses.rows(task * step, std::min(step, responses.n_rows - task * step));
        scorer.diagnose(part, {Rule::kMap, {}}, [&](const Diagnosis& diagnosis) {
            double excess = 0;
            double variance = 0;
            for (size_t j = 0; j < part.n_items; ++j) {
                const size_t place = diagnosis.profile * padded(part.n_items) + j;
                const uint8_t answer = part.answer(diagnosis.row, j);
                const double logit = answer == kNotGiven ? 0 : logits[place];
                excess += (answer - success[place]) * logit;
                variance += success[place] * (1 - success[place]) * logit * logit;
            }
            out[task * step + diagnosis.row] = variance > 0 ? excess / std::sqrt(variance) : NAN;
        });
    });
}

}  // namespace cogdiag
