#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace tutti {

enum ExitCode : int { exit_done = 0, exit_failed = 1, exit_bad_input = 2, exit_resumable = 75 };

/// A bad job, file or usage: exit code 2. Every other exception gives exit code 1.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Where the user wrote something. A line of 0 is unknown.
struct Origin {
    std::string file;
    int line = 0;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(file, line);
    }
};

/// Throws an InputError that reads "file:line: cause".
[[noreturn]] void fail_at(const Origin& origin, std::string_view cause);

/// Throws a std::system_error for the current errno.
[[noreturn]] void fail_with_errno(const std::string& action);

/// One line on standard error.
void warn(std::string_view message);

/// "; did you mean 'x'?" with the nearest of `known`, or nothing if `known` is empty.
std::string suggest(std::string_view name, const std::vector<std::string>& known);

}  // namespace tutti
