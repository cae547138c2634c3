#pragma once

#include <stdexcept>
#include <string>

#include "program/program.h"

namespace tutti::detail {

/// This machine cannot compile, whatever the program.
struct MachineFault : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Whether the compiler's answer is surely about the program, as a binary or an error at a line is.
bool is_about_the_program(const Binary& binary);
/// Whether the compiler may have lacked memory, perhaps only because others ran beside it.
bool may_lack_memory(const Binary& failure);
/// Whether the failure tells of a full disk or the like, in words that are not the program's own. A canary
/// may be too small to meet these.
bool tells_of_a_shortage(const Binary& failure, const Program& program);

/// A program for the same compiler and target that is known to compile, and that no driver's cache holds.
Program canary_for(const Program& program);

/// A failure that names this host, the cause and the mend.
Binary machine_fault(const std::string& cause);

}  // namespace tutti::detail
