#pragma once

#include <string>

namespace tutti::detail {

/// The tutti program, for starting children: this one, or the one that goes with the shared library.
/// Throws MachineError if there is none.
std::string tutti_program();
/// The same under a name that other programs can start it by.
std::string tutti_program_path();

}  // namespace tutti::detail
