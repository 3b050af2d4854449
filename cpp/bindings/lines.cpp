#include "core/lines.hpp"

#include "bindings/bindings.hpp"

namespace cogdiag {
namespace {

using CodedTexts = std::tuple<py::bytes, Array<int32_t>, Array<int32_t>>;

py::array_t<uint8_t> join(const std::vector<std::variant<CodedTexts, Array<double>>>& columns,
                          char separator) {
    std::vector<Field> fields;
    for (const auto& column : columns) {
        if (const auto* coded = std::get_if<CodedTexts>(&column)) {
            const auto& [bytes, offsets, codes] = *coded;
            fields.emplace_back(Texts{bytes, to_vector(offsets), to_vector(codes)});
        } else {
            fields.emplace_back(to_vector(std::get<Array<double>>(column)));
        }
    }
    auto lines =
        std::make_unique<std::string>(unlocked(1, [&](Team&) { return join_lines(fields, separator); }));
    const py::capsule owner(
        lines.get(), [](void* held) { std::default_delete<std::string>()(static_cast<std::string*>(held)); });
    const std::string* held = lines.release();
    return py::array_t<uint8_t>(std::ssize(*held), reinterpret_cast<const uint8_t*>(held->data()), owner);
}

}  // namespace

void bind_lines(py::module_& module) {
    module.def("join_lines", join, "columns"_a.noconvert(), "separator"_a);
}

}  // namespace cogdiag
