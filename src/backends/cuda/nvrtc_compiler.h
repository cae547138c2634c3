#pragma once

#include "backends/compiler.h"

namespace tutti::detail {

enum class PrecompiledHeaders : bool { off, on };

/// Compiles to a cubin for Program::architecture. Only one with precompiled headers may exist in a process.
std::unique_ptr<Compiler> make_nvrtc_compiler(PrecompiledHeaders headers = PrecompiledHeaders::on);
std::optional<CompilerIdentity> identify_nvrtc();

}  // namespace tutti::detail
