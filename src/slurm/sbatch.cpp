#include "slurm/sbatch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <stdexcept>

#include "core/error.h"
#include "core/process.h"

namespace tutti::detail {
namespace {

std::vector<std::string> words_printed_by(const std::vector<std::string>& command) {
    constexpr double patience_seconds = 30;
    const CommandResult result = run_command({command}, patience_seconds);
    // Older versions of srun list on standard error.
    std::istringstream text(result.succeeded ? result.output + "\n" + result.errors : "");
    return {std::istream_iterator<std::string>(text), {}};
}

std::string site_mpi_type() {
    if (const char* told = std::getenv("SLURM_MPI_TYPE")) return told;
    const std::vector<std::string> words = words_printed_by({"scontrol", "show", "config"});
    const auto key = std::ranges::find(words, "MpiDefault");
    if (words.end() - key < 3) return "";
    return key[2] == "(null)" ? "none" : key[2];
}

}  // namespace

std::string choose_mpi_type(const std::string& library, const std::vector<std::string>& suitable) {
    const std::string usual = site_mpi_type();
    // A version may follow, as in pmix_v4.
    const auto is_usual = [&](const std::string& type) { return usual.starts_with(type); };
    if (usual.empty() || std::ranges::any_of(suitable, is_usual)) return "";
    const std::vector<std::string> offered = words_printed_by({"srun", "--mpi=list"});
    const auto found = std::ranges::find_first_of(suitable, offered);
    if (found != suitable.end()) return *found;
    // A site's own build of the library may well speak the site's type.
    if (usual != "none" || offered.empty()) return "";
    throw InputError(
        fmt::format("tutti's MPI ({}) needs `srun --mpi={}`, which `srun --mpi=list` does not show. "
                    "Build tutti with the site's MPI, or name a type with --mpi",
                    library, suitable.front()));
}

std::string submit_script(const std::string& script) {
    constexpr double patience_seconds = 600;
    const CommandResult result = run_command({.command = {"sbatch", "--parsable"}}, patience_seconds, script);
    if (!result.errors.empty())
        fmt::print(stderr, "{}{}", result.errors, result.errors.ends_with('\n') ? "" : "\n");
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
