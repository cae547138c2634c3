#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

#include "core/measurement.h"
#include "core/value.h"
#include "tutti/results.h"

// The module tutti._core, which only the package uses. python/tutti/_core.pyi describes it.

namespace tutti::detail {

namespace nb = nanobind;

void bind_jobs(nb::module_& module);
void bind_results(nb::module_& module);
void bind_tuning(nb::module_& module);
void bind_mpi(nb::module_& module);

/// A compiler's message need not be UTF-8, so what is not becomes U+FFFD.
nb::object python_text(std::string_view text);
nb::object python_value(const Value& value);
Value value_from(nb::handle object);
NamedValues values_from(const nb::dict& values);

template <class Pairs>
nb::dict python_dict(const Pairs& pairs) {
    nb::dict values;
    for (const auto& [name, value] : pairs) values[python_text(name)] = python_value(value);
    return values;
}

nb::list python_samples(const std::vector<float>& samples_ms);
nb::dict python_row(const tutti::Row& row);
/// A row whose columns hold only what is known without the rest of the results.
nb::dict python_row(const NamedValues& configuration, const Measurement& measurement);

}  // namespace tutti::detail
