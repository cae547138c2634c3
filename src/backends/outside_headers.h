#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "program/compiler_inputs.h"

namespace tutti::detail {

/// Every header that the text includes or asks about by name, in whichever branch.
std::set<std::string> headers_named_in(std::string_view text);

/// The values of one option, as in "-Ifolder", "-I folder" or "--library=name".
std::vector<std::string> option_values(const std::vector<std::string>& options, std::string_view name);

/// What a compiler of device code may read beside the program. These compilers tell nothing of it themselves.
std::vector<CompilerInput> device_compiler_inputs(const Program& program);

/// Their hashes are left to the pool, which reads each file once for all its processes.
void add_inputs(Binary& binary, const std::vector<CompilerInput>& inputs);

}  // namespace tutti::detail
