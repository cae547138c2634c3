#pragma once

#include <memory>
#include <vector>

#include "evaluation/launch_plan.h"

namespace tutti::detail {

/// The job's arrays with their fills, and without guard zones or poison.
class BareBuffers {
public:
    /// Also fills the module's constant symbols.
    BareBuffers(const Job& job, Device& device, Language language, const Scope& scope, Module& module);

    /// One for each of the job's arguments, or null.
    const std::vector<Buffer*>& all() const { return buffers_; }

private:
    std::vector<std::unique_ptr<Buffer>> owned_;
    std::vector<Buffer*> buffers_;
};

}  // namespace tutti::detail
