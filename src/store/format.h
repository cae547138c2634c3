#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/error.h"
#include "core/measurement.h"

// What the journal and the HDF5 file have in common.

namespace tutti::detail {

inline constexpr std::uint32_t format_version = 2;

/// A file that is whole, but that only a later release can read.
class NewerFormat : public InputError {
public:
    explicit NewerFormat(const std::string& cause) : InputError(cause + "; use a newer tutti") {}
};

/// Throws NewerFormat unless this release reads that version.
void require_readable_version(std::uint32_t version);

/// A status is stored by name, so a later release may add one. Throws NewerFormat for such a name.
Status stored_status(std::string_view name);

}  // namespace tutti::detail
