#pragma once

#include <string>
#include <vector>

#include "backends/traits.h"

namespace tutti::detail {

struct KeptCommand {
    std::vector<std::string> words;
    Variables environment;  ///< An empty value removes the variable.
    std::string folder;     ///< Where it runs. It is removed if the caller is killed meanwhile.
    std::string input;
};

struct KeptResult {
    bool has_started = false;
    bool succeeded = false;
    std::string ending;  ///< "exited with code 3", or why it did not start.
    double wall_ms = 0;
    /// Of a flood, only the start and the end.
    std::string output;
    std::string errors;

    /// The end of what it printed, to follow a message.
    std::string last_words() const;
};

/// Runs a user's command as if a shell had started it, outside any MPI job or Slurm step. A keeper process
/// ends all that it leaves behind, also if the caller is killed, which is how a time limit is enforced.
/// The caller has one thread, and no other children.
KeptResult run_kept(const KeptCommand& command);

}  // namespace tutti::detail
