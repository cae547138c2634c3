#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "job/job.h"
#include "space/space.h"

namespace tutti::detail {

struct MatchRequest {
    enum class Occasion : std::uint8_t {
        check,  ///< The compiler is always asked.
        tune,   ///< It is not asked about a signature that spells the job's types.
        run,    ///< Likewise, and what the launch itself refuses is left to it.
    };
    Occasion occasion;
    DeviceModel device;
    /// That of the kernel's language, if the caller knows that this machine has it.
    std::optional<std::string> toolchain;
    NamedValues constants;
    Space space;
    /// The only configuration that will run. Otherwise the baseline and a sample of the space are checked.
    std::optional<NamedValues> configuration;
};

/// Checks that a job and its sources agree: arguments, symbols, grids, and the use of parameters.
class SourceMatch {
public:
    /// The job has its files, and outlives this object.
    explicit SourceMatch(const Job& job, std::stop_token stop = {});
    ~SourceMatch();

    /// Throws an InputError that names everything that makes results wrong, and warns once of each lesser
    /// thing. Code that does not compile is left for the caller to find. Throws Interrupted on a stop.
    void require(const MatchRequest& request);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tutti::detail
