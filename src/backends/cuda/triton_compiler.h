#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/compiler.h"

namespace tutti::detail {

/// It keeps a Python process, which imports Triton once.
std::unique_ptr<Compiler> make_triton_compiler();

/// The interpreter's Triton beside each NVRTC, since tutti's own kernels are CUDA. None if it has no Triton.
std::vector<CompilerIdentity> identify_triton(Language language, const std::string& interpreter);

/// The part of such a toolchain that is NVRTC's. Any other as it is.
std::string without_triton(const std::string& toolchain);

}  // namespace tutti::detail
