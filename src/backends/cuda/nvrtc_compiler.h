#pragma once

#include "backends/compiler.h"

namespace tutti::detail {

enum class PrecompiledHeaders : bool { off, on };

/// Compiles to a cubin for Program::architecture. Only one with precompiled headers may exist in a process.
std::unique_ptr<Compiler> make_nvrtc_compiler(const std::string& toolchain = {},
                                              PrecompiledHeaders headers = PrecompiledHeaders::on);
std::vector<CompilerIdentity> identify_nvrtcs();

}  // namespace tutti::detail
