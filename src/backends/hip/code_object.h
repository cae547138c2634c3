#pragma once

#include <map>
#include <string>
#include <vector>

#include "program/program.h"

namespace tutti::detail::hip {

struct KernelFacts {
    std::vector<std::size_t> parameter_sizes;
    Resources resources;
};

/// By symbol, from the code object's metadata note. Empty if it has none.
std::map<std::string, KernelFacts> kernels_in(const std::string& image);

/// The most that any entry uses.
Resources resources_in(const Binary& binary);

}  // namespace tutti::detail::hip
