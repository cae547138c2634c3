#include <nanobind/stl/string.h>

#include <cmath>
#include <exception>

#include "api/results_state.h"
#include "bindings.h"
#include "core/error.h"
#include "core/own_program.h"
#include "core/version.h"

namespace tutti::detail {
namespace {

void raise_as(const char* type, const std::exception& error) {
    const nb::object errors = nb::module_::import_("tutti._errors");
    PyErr_SetObject(errors.attr(type).ptr(), python_text(error.what()).ptr());
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const InputError& error) {
        raise_as("InputError", error);
    } catch (const MachineError& error) {
        raise_as("MachineError", error);
    } catch (const Error& error) {
        raise_as("Error", error);
    }
}

}  // namespace

nb::object python_text(std::string_view text) {
    PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
    if (decoded == nullptr) throw nb::python_error();
    return nb::steal(decoded);
}

nb::object python_value(const Value& value) {
    if (const auto* text = std::get_if<std::string>(&value)) return python_text(*text);
    return std::visit([](const auto& held) { return nb::cast(held); }, value);
}

Value value_from(nb::handle object) {
    if (nb::isinstance<nb::bool_>(object)) return nb::cast<bool>(object);
    if (nb::isinstance<nb::float_>(object)) return nb::cast<double>(object);
    if (nb::isinstance<nb::str>(object)) return std::string(nb::str(object).c_str());
    if (std::int64_t whole = 0; nb::try_cast(object, whole)) return whole;
    throw InputError(std::string(nb::repr(object).c_str()) +
                     " cannot be in a job, which holds integers of 64 bits, floats, booleans and text");
}

NamedValues values_from(const nb::dict& values) {
    NamedValues named;
    for (const auto [name, value] : values) named.emplace_back(nb::str(name).c_str(), value_from(value));
    return named;
}

nb::list python_samples(const std::vector<float>& samples_ms) {
    nb::list samples;
    for (const float sample : samples_ms) samples.append(sample);
    return samples;
}

nb::dict python_row(const tutti::Row& row) {
    nb::dict result;
    result["configuration"] = python_dict(row.configuration);
    result["status"] = row.status;
    result["message"] = python_text(row.message);
    result["samples_ms"] = python_samples(row.samples_ms);
    result["columns"] = python_dict(row.columns);
    return result;
}

nb::dict python_row(const NamedValues& configuration, const Measurement& measurement) {
    tutti::Row row = row_of({}, {}, configuration, measurement);
    const auto& [compile, setup, verify, benchmark] = measurement.phases;
    row.columns = {{"compile_ms", double{compile}},
                   {"setup_ms", double{setup}},
                   {"verify_ms", double{verify}},
                   {"benchmark_ms", double{benchmark}}};
    for (const std::string& name : measured_quantities()) {
        const double value = measured_quantity(measurement, name).value_or(not_measured);
        if (!std::isnan(value)) row.columns[name] = value;
    }
    const Telemetry& card = measurement.telemetry;
    for (const auto& [name, reading] :
         {std::pair("clock_mhz", card.clock_mhz), std::pair("memory_clock_mhz", card.memory_clock_mhz),
          std::pair("temperature_c", card.temperature_c)}) {
        if (reading >= 0) row.columns[name] = std::int64_t{reading};
    }
    return python_row(row);
}

}  // namespace tutti::detail

NB_MODULE(_core, module) {
    using namespace tutti::detail;
    // Other libraries, such as Triton, keep a script's globals alive at exit, and with them its results.
    nb::set_leak_warnings(false);
    nb::register_exception_translator(translate_error);
    module.attr("version") = version_number();
    module.def("program", tutti_program_path);
    module.def("spelling", [](nb::handle value) { return to_text(value_from(value)); });
    bind_jobs(module);
    bind_results(module);
    bind_tuning(module);
    bind_mpi(module);
}
