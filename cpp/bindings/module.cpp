#include "bindings/bindings.hpp"
#include "core/dispatch.hpp"

PYBIND11_MODULE(_core, module, pybind11::mod_gil_not_used()) {
    using namespace cogdiag;
    survive_fork();
    module.attr("__version__") = COGDIAG_VERSION;
    module.attr("MAX_SKILLS") = kMaxSkills;
    module.attr("MAX_ITEM_SKILLS") = kMaxItemSkills;
    module.attr("BOUND") = kBound;
    module.attr("INSTRUCTION_SET") = instruction_set().name;
    std::vector<std::string> names;
    for (const auto& set : instruction_sets()) names.push_back(set.name);
    module.attr("INSTRUCTION_SETS") = names;
    module.def("default_threads", default_threads);
    bind_responses(module);
    bind_lines(module);
    bind_structure(module);
    bind_calibration(module);
    bind_scoring(module);
}
