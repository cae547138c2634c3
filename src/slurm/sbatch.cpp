#include "slurm/sbatch.h"

#include <fmt/core.h>

#include <cstdio>
#include <stdexcept>

#include "core/process.h"

namespace tutti::detail {

std::string submit_script(const std::string& script) {
    constexpr double patience_seconds = 600;
    const CommandResult result = run_command({.command = {"sbatch", "--parsable"}}, patience_seconds, script);
    std::fputs(result.errors.c_str(), stderr);
    // The answer is "NUMBER" or "NUMBER;CLUSTER", after whatever a site's wrapper prints.
    const std::string output = result.output.substr(0, result.output.find_last_not_of('\n') + 1);
    const std::string answer = output.substr(output.rfind('\n') + 1);
    std::string number = answer.substr(0, answer.find_first_not_of("0123456789"));
    if (!result.succeeded || number.empty()) {
        throw std::runtime_error(
            fmt::format("sbatch gave no job number: {}. --dry-run prints the script", result.ending));
    }
    return number;
}

}  // namespace tutti::detail
