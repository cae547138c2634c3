#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backends/device.h"

namespace tutti::detail {

using Shape = std::vector<std::uint64_t>;

/// Constants, device attributes and parameters, with `step` at 0.
Scope configuration_scope(const NamedValues& constants, const DeviceModel& device,
                          const NamedValues& configuration);

/// Whether the argument is an array in a buffer, rather than a scalar or local memory.
/// Throws InputError, which calls it `what`, if its value is smaller.
std::size_t at_least(std::int64_t least, const Expression& expression, const Scope& scope,
                     std::string_view what);

bool has_buffer(const Argument& argument);
Shape shape_of(const Argument& argument, const Scope& scope);
std::size_t byte_size(const Argument& argument, const Shape& shape);
/// A buffer that holds the array and nothing else.
BufferLayout bare_layout(const Argument& argument, const Shape& shape);
std::string scalar_bytes(const Argument& argument, const Scope& scope);

/// Every launch of one run of the code, in order. `buffers` has a place for each of the job's arguments.
std::vector<Launch> plan_launches(const Job& job, const Code& code, Language language, Scope scope,
                                  Module& module, std::vector<Buffer*> buffers);

}  // namespace tutti::detail
