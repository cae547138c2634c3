#pragma once

#include <string>

#include "program/program.h"

namespace tutti::detail {

/// What travels to and from a compile process, and what the cache keeps.
std::string bytes_of(const Program& program);
std::string bytes_of(const Binary& binary);
Program program_from(std::string bytes);
Binary binary_from(std::string bytes);

}  // namespace tutti::detail
