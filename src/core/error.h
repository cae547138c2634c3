#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tutti/error.h"

namespace tutti::detail {

/// How a run, or one rank's part in it, ends.
enum class Ending : std::uint8_t {
    done,
    failed,
    refused,  ///< By an InputError.
    stopped,  ///< On request. It can be resumed.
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

/// Hands the message to this thread's innermost WarningScope. Other threads pass theirs on as messages.
void warn(std::string_view message);

/// While it lives, the warnings of this thread go to `listener`, whose own warnings go to the scope before.
class WarningScope {
public:
    explicit WarningScope(std::function<void(std::string_view)> listener);
    WarningScope(const WarningScope&) = delete;
    WarningScope& operator=(const WarningScope&) = delete;
    ~WarningScope();

private:
    friend void warn(std::string_view message);

    std::function<void(std::string_view)> listener_;
    WarningScope* outer_;
};

/// "; did you mean 'x'?" with the nearest of `known`, or nothing if `known` is empty.
std::string suggest(std::string_view name, const std::vector<std::string>& known);

}  // namespace tutti::detail
