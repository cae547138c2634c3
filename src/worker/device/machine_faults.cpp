#include "worker/device/machine_faults.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "core/files.h"

namespace tutti::detail {
namespace {

std::string variable_or(const char* name, const std::string& fallback) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0' ? value : fallback;
}

/// The error number from making a file as large as a driver's, or 0.
int try_to_store(const std::string& folder) {
    std::string path = folder + "/tutti-XXXXXX";
    const FileDescriptor file(::mkostemp(path.data(), O_CLOEXEC));
    if (!file || ::unlink(path.c_str()) != 0) return errno;
    return ::posix_fallocate(file.get(), 0, 1 << 20);
}

std::string cannot_store(const std::string& folder, int error) {
    return fmt::format("cannot write files in {}: {}", folder, std::generic_category().message(error));
}

}  // namespace

std::string temporary_files_folder() { return variable_or("TMPDIR", "/tmp"); }

std::optional<std::string> storage_fault(const LanguageTraits& language) {
    const std::string temporary = temporary_files_folder();
    if (const int error = try_to_store(temporary)) return cannot_store("TMPDIR, " + temporary, error);
    if (!language.compiles_through_driver) return std::nullopt;
    // Such a driver unpacks each program in its cache. Not all have one, so only a lack of room counts.
    const std::string cache =
        variable_or("POCL_CACHE_DIR", variable_or("XDG_CACHE_HOME", variable_or("HOME", "") + "/.cache"));
    const int error = try_to_store(cache);
    if (error == ENOSPC || error == EDQUOT) return cannot_store(cache, error);
    return std::nullopt;
}

bool lacks_a_library(const Measurement& measurement) {
    return measurement.status == Status::launch_error &&
           measurement.message.find("cannot open shared object file") != std::string::npos;
}

bool was_killed(const Fault& fault) {
    return fault.message.starts_with(fmt::format("the process was killed by signal {} ", SIGKILL));
}

}  // namespace tutti::detail
