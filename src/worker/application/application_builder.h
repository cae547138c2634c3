#pragma once

#include <memory>

#include "backends/compiler.h"

namespace tutti::detail {

/// Runs a program's recipe in a fresh copy of its files. The binary is a packed folder of what that changed.
std::unique_ptr<Compiler> make_application_builder();

}  // namespace tutti::detail
