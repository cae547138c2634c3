#pragma once

#include <string>

#include "backends/hip/hip_api.h"

namespace tutti::detail::hip {

/// hiprtc, loaded at run time.
class Hiprtc : public RtcCalls {
public:
    /// Throws if there is none.
    Hiprtc();

    /// "hiprtc 6.3"
    std::string name() const;
    /// Equal for two only if they make the same binaries.
    std::string toolchain() const;
    /// Why it cannot compile for that target; empty if it can. An unknown target would crash it.
    std::string objection(const std::string& target) const;
    /// ROCm's; empty if it has no headers here.
    std::string include_folder() const;

    /// Throws unless the call succeeded.
    void check(Result result) const;

private:
    /// "6.3.60303"
    std::string version() const;

    std::string file_;
};

}  // namespace tutti::detail::hip
