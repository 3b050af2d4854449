#include "core/structure.hpp"

#include "bindings/bindings.hpp"

namespace cogdiag {
namespace {

Block make_block(size_t n_cells, const std::vector<std::pair<size_t, size_t>>& pairs, std::string_view link,
                 const Array<double>& design, const Array<double>& start) {
    std::vector<Order> order;
    order.reserve(pairs.size());
    for (const auto& [low, high] : pairs) order.push_back({low, high});
    return {n_cells, std::move(order), parse<Link>(link, {"identity", "logit", "log"}), to_vector(design),
            to_vector(start)};
}

std::vector<double> checked_counts(const Array<double>& array, size_t size) {
    std::vector<double> counts = to_vector(array);
    require(counts.size() == size && are_counts(counts), "expected one count for each");
    return counts;
}

Array<double> maximise_block(const Block& block, const Array<double>& counts) {
    std::vector<double> probabilities(2 * block.n_cells());
    std::vector<double> coefficients;
    block.maximise(checked_counts(counts, probabilities.size()), probabilities, coefficients);
    return to_array(std::vector(probabilities.begin() + block.n_cells(), probabilities.end()));
}

py::tuple maximise_distribution(const Distribution& distribution, const Array<double>& counts) {
    std::vector<double> shares(distribution.profiles().size());
    std::vector<double> coefficients;
    distribution.maximise(checked_counts(counts, shares.size()), shares, coefficients);
    return py::make_tuple(to_array(shares), to_array(coefficients));
}

Array<double> scores(const Distribution& distribution, const std::vector<double>& coefficients) {
    require(coefficients.size() == distribution.n_coefficients(), "expected a value per coefficient");
    Array<double> out({distribution.profiles().size(), coefficients.size()});
    distribution.scores(coefficients, distribution.profiles(), out.mutable_data(), coefficients.size());
    return out;
}

Structure make_structure(const std::vector<std::tuple<Profile, size_t, std::vector<uint32_t>>>& rows,
                         std::vector<Block> blocks, const Array<Profile>& profiles, size_t n_groups,
                         std::shared_ptr<Distribution> distribution, const Array<double>& prior) {
    std::vector<Item> items;
    items.reserve(rows.size());
    for (const auto& [skills, block, cells] : rows) items.push_back({skills, block, cells});
    return {std::move(items),
            std::move(blocks),
            to_vector(profiles),
            {n_groups, std::move(distribution), to_vector(prior), true}};
}

// A factory that takes the profiles as an array.
template <typename Kind, typename... Options>
std::shared_ptr<Distribution> make_distribution(const Array<Profile>& profiles, Options... options) {
    return std::make_shared<Kind>(to_vector(profiles), std::move(options)...);
}

}  // namespace

void bind_structure(py::module_& module) {
    using Numbers = std::vector<double>;
    sealed<Block>(module, "Block")
        .def_static("create", make_block, "n_cells"_a, "order"_a, "link"_a, "design"_a, "start"_a)
        .def_static(
            "fixed", [](Numbers success) { return Block(std::move(success)); }, "success"_a)
        .def("maximise", maximise_block, "counts"_a);
    sealed<Distribution>(module, "Distribution")
        .def_static("fixed", make_distribution<FixedShares, Numbers>, "profiles"_a, "shares"_a)
        .def_static("log_linear", make_distribution<LogLinear, std::vector<Profile>>, "profiles"_a, "terms"_a)
        .def_static("higher_order",
                    make_distribution<HigherOrder, size_t, Numbers, Numbers, HigherOrder::Bounds,
                                      HigherOrder::Bounds>,
                    "profiles"_a, "n_slopes"_a, "nodes"_a, "node_weights"_a, "intercepts"_a, "slopes"_a)
        .def("maximise", maximise_distribution, "counts"_a)
        .def("scores", scores, "coefficients"_a);
    sealed<Structure>(module, "Structure")
        .def_static("create", make_structure, "items"_a, "blocks"_a, "profiles"_a, "n_groups"_a,
                    "distribution"_a, "prior"_a)
        .def_property_readonly("n_classes",
                               [](const Structure& structure) { return structure.classes().size(); });
}

}  // namespace cogdiag
