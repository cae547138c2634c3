#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backends/device.h"
#include "job/array_form.h"

namespace tutti::detail {

/// Constants, device attributes and parameters, with `step` at 0.
Scope configuration_scope(const NamedValues& constants, const DeviceModel& device,
                          const NamedValues& configuration);

/// Whether the argument is an array in a buffer, rather than a scalar or local memory.
/// Throws InputError, which calls it `what`, if its value is smaller.
std::size_t at_least(std::int64_t least, const Expression& expression, const Scope& scope,
                     std::string_view what);

bool has_buffer(const Argument& argument);
/// A buffer that holds the array and nothing else.
BufferLayout bare_layout(const Argument& argument, const ArrayForm& form);
/// `buffers` has a place for each of the job's arguments. A null one is at address 0.
Placements placements_of(const Job& job, Language language, const Scope& scope,
                         const std::vector<Buffer*>& buffers);

/// Every launch of one run of the code, in order. `buffers` has a place for each of the job's arguments.
std::vector<Launch> plan_launches(const Job& job, const Code& code, Language language, Scope scope,
                                  Module& module, std::vector<Buffer*> buffers);

}  // namespace tutti::detail
