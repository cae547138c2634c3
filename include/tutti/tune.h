#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>

#include "tutti/array.h"
#include "tutti/export.h"
#include "tutti/job.h"
#include "tutti/progress.h"
#include "tutti/results.h"

// Callbacks run on the thread that made the call. If one throws, the work is stopped and saved, and the
// exception comes out of the call.

namespace tutti {

/// Which devices this process may use. The members mean what the flags of `tutti tune` do.
struct Devices {
    std::string backend = {};
    std::string platform = {};
    std::string device = {};
    bool compile_only = false;
};

struct TuneOptions {
    std::string output = {};  ///< The results file, resumed if it exists. Without one, no file is written.
    bool overwrite = false;
    Devices devices = {};
    /// `MPI_Comm_c2f(communicator)`, to tune with all its ranks. Each of them calls `tune`; only rank 0's
    /// job, output and callbacks are used.
    std::optional<std::int64_t> communicator = {};
    std::stop_token stop = {};
    /// At most ten times a second, and once at the end.
    std::function<void(const Progress&)> on_progress = {};
    std::function<void(const std::string&)> on_warning = {};
};

struct Outcome {
    enum class State : std::uint8_t {
        done,     ///< There is a winner.
        stopped,  ///< On request. The same call resumes from the output.
        failed,   ///< No configuration was valid, or a campaign could not be finished.
    };
    State state = State::done;
    std::string message;  ///< Why it is not done.
    Results results;      ///< Whatever was measured. Only rank 0 has them.

    bool ok() const { return state == State::done; }
};

/// Finds the fastest correct configuration. A job that is refused throws InputError, on every rank.
[[nodiscard]] TUTTI_API Outcome tune(const Job& job, const TuneOptions& options = {});

struct RunOptions {
    Devices devices = {};
    std::stop_token stop = {};
    std::function<void(const std::string&)> on_warning = {};
};

struct Run {
    Row row;
    std::map<std::string, Array> outputs;  ///< By argument, right or wrong, if the kernel ran to its end.
};

/// Compiles, verifies and times one configuration. Parameters that `values` leaves out are the baseline's,
/// and constants in it pick the problem. A configuration that fails is a row that says so.
TUTTI_API Run run(const Job& job, const Values& values = {}, const RunOptions& options = {});

}  // namespace tutti
