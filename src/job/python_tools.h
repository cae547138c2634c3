#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/device_info.h"
#include "core/files.h"
#include "core/process.h"

namespace tutti::detail {

/// The scripts of a language with PythonKernels, unpacked for an interpreter. Their commands:
///   identify                     Prints the compiler's name, a hash of its build, and any objection to it.
///   imports                      Reads a job's sources, and prints the files that its kernels need.
///   starter PATH FUNCTION NAME   Prints a first job, which calls the file NAME.
///   serve                        Compiles what comes over the child's channel.
class PythonTools {
public:
    /// An empty interpreter is python3.
    PythonTools(Language language, const std::string& interpreter);

    std::vector<std::string> command(const std::vector<std::string>& words) const;
    CommandResult run(const std::vector<std::string>& words, std::string_view input = {}) const;

private:
    TemporaryFolder folder_;
    std::vector<std::string> start_;
};

}  // namespace tutti::detail
