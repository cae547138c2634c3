#pragma once

#include <string>

#include "core/error.h"
#include "store/results.h"

namespace tutti {

/// Throws InputError unless everything in `results` refers to campaigns, devices and values that exist.
void validate(const Results& results);

/// A file that is whole, but that only a later release can read.
class NewerFormat : public InputError {
public:
    NewerFormat(std::uint32_t found, std::uint32_t known)
        : InputError("it has format version " + std::to_string(found) + ", and this tutti reads up to " +
                     std::to_string(known) + "; use a newer tutti") {}
};

}  // namespace tutti
