#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tutti::detail::testing {

/// A reader of untrusted bytes. It may throw InputError; any other exception, or a crash, is a fault.
struct FuzzTarget {
    void (*read)(std::string_view bytes);
    std::vector<std::string> seeds;  ///< Inputs that it accepts.

    bool accepts(std::string_view bytes) const;
};

FuzzTarget expression_target();
FuzzTarget npy_target();
FuzzTarget journal_target();
FuzzTarget job_target();

}  // namespace tutti::detail::testing
