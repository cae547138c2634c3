#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "api/guard.h"
#include "api/job_state.h"
#include "bindings.h"
#include "core/hash.h"
#include "job/problem.h"

namespace tutti::detail {
namespace {

using Bytes = nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::string_view view_of(const Bytes& bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Setting setting_from(nb::handle object, std::size_t depth = 0) {
    if (depth > max_job_nesting) throw InputError("a setting is nested too deep");
    if (nb::isinstance<nb::dict>(object)) {
        tutti::Table table;
        for (const auto [key, entry] : nb::borrow<nb::dict>(object))
            table.emplace_back(nb::str(key).c_str(), setting_from(entry, depth + 1));
        return Setting(std::move(table));
    }
    if (!nb::isinstance<nb::list>(object)) return Setting(value_from(object));
    Setting::List list;
    for (const nb::handle element : object) list.push_back(setting_from(element, depth + 1));
    return Setting(list);
}

void lend_file(tutti::Job& job, const std::string& name, const Bytes& bytes) {
    JobState state = JobState::of(job);
    state.lent[name] = {view_of(bytes), std::make_shared<const Bytes>(bytes)};
    job = JobState::wrap(std::move(state));
}

void narrow_verifier(tutti::Job& job, const std::vector<std::uint32_t>& arguments) {
    JobState state = JobState::of(job);
    state.verified = arguments;
    job = JobState::wrap(std::move(state));
}

nb::dict describe_job(const tutti::Job& given) {
    const WarningScope left_to_tune({});
    const Job job = with_typed_errors([&] { return JobState::of(given).prepared(); });
    nb::dict parameters;
    for (const Parameter& parameter : job.parameters) {
        nb::list values;
        for (const Value& value : parameter.values) values.append(python_value(value));
        parameters[parameter.name.c_str()] = values;
    }
    nb::dict files;
    for (const auto& [path, bytes] : job.files)
        files[python_text(path)] = nb::bytes(bytes.data(), bytes.size());
    nb::dict description;
    description["parameters"] = parameters;
    description["files"] = files;
    description["function"] = job.kernel.stages.front().function.text;
    return description;
}

void make_space(Space* space, const nb::dict& lists, const std::vector<std::string>& restrictions) {
    std::vector<Parameter> parameters;
    for (const auto [name, values] : lists) {
        Parameter& parameter = parameters.emplace_back(Parameter{nb::str(name).c_str()});
        for (const nb::handle value : values) parameter.values.push_back(value_from(value));
        if (parameter.values.empty()) throw InputError("'" + parameter.name + "' has no values");
    }
    std::vector<Expression> conditions;
    conditions.reserve(restrictions.size());
    for (const std::string& text : restrictions) conditions.push_back({text, {"restrictions"}});
    new (space) Space(std::move(parameters), conditions, scope_of({}, generic_device()));
}

bool space_holds(const Space& space, const nb::dict& configuration) {
    const std::optional<Point> point = find_point(space.parameters(), values_from(configuration));
    return point && space.find(*point);
}

nb::dict configuration_at(const Space& space, Index index) {
    if (index >= space.size()) throw nb::index_error();
    return python_dict(values_at(space.parameters(), space.point(index)));
}

}  // namespace

void bind_jobs(nb::module_& module) {
    using tutti::Job;
    nb::class_<Job>(module, "Job")
        .def(nb::init<>())
        .def(nb::init<const Job&>())
        .def_static("load", &Job::load)
        .def("set",
             [](Job& job, std::string_view key, nb::handle value) { job.set(key, setting_from(value)); })
        .def("remove", [](Job& job, std::string_view key) { job.remove(key); })
        .def("add_file",
             [](Job& job, const std::string& path, std::string text) { job.add_file(path, std::move(text)); })
        .def("lend_file", lend_file)
        .def("narrow_verifier", narrow_verifier)
        .def("check", &Job::check)
        .def("text", &Job::text)
        .def("describe", describe_job);
    nb::class_<Space>(module, "Space")
        .def("__init__", make_space)
        .def("__len__", &Space::size)
        .def("__getitem__", configuration_at)
        .def("__contains__", space_holds);
    module.def("hash_of", [](const Bytes& bytes) { return hash_of(view_of(bytes)); });
}

}  // namespace tutti::detail
