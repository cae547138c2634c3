#pragma once

#include <string>

#include "backends/guest.h"
#include "bundle/bundle.h"
#include "tutti/runtime_c.h"

namespace tutti::detail {

struct LoadedProgram {
    tutti_origin origin = TUTTI_BUNDLED;
    std::string account;  ///< Where its binary came from, in words.
    std::string source;
    Language language;
};

/// Loads the bundle's binary if the device can run it, and else one from the cache or the compiler.
LoadedProgram load_program(Guest& guest, const Bundle& bundle, const BundledChoice& choice);

}  // namespace tutti::detail
