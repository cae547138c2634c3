#pragma once

#include <array>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/clock.h"
#include "core/files.h"

namespace tutti::detail {

struct ChildSetup {
    std::vector<std::string> command;                              ///< Never passed through a shell.
    std::vector<std::pair<std::string, std::string>> environment;  ///< Added to this process's.
    std::string folder;                                            ///< Empty: this process's.
    /// The channel is the child's standard input and output, instead of descriptor 3.
    bool channel_on_stdio = false;
    /// The child stays in this process's group, so that whatever kills the group kills it too.
    bool share_group = false;
    int extra_descriptor = -1;          ///< Becomes descriptor 4.
    std::size_t kept_errors = 1 << 16;  ///< The last bytes of standard error that run_command returns.
    /// Its standard input, output and error. It then has no channel.
    std::optional<std::array<int, 3>> streams;
    bool takes_signals = false;  ///< It ignores none: see Child.
};

/// A socket that carries whole messages or lines.
class Channel {
public:
    enum class State { received, closed, timed_out };
    struct Reply {
        State state;
        std::string bytes;
    };

    Channel() = default;
    explicit Channel(FileDescriptor socket) : socket_(std::move(socket)) {}

    /// False if the other end is closed.
    bool send(std::string_view message);
    bool send_raw(std::string_view bytes);
    /// A negative time waits for ever. A message cut off by the time limit is completed by the next call.
    Reply receive(double seconds = -1);
    /// Without its line end.
    Reply receive_line(double seconds = -1);
    /// Ends this side's sending, and gives everything up to the end of the stream.
    Reply receive_all(double seconds = -1);
    /// Ends every wait, in any thread.
    void shut_down() const;

private:
    State read_more(double deadline);

    FileDescriptor socket_;
    std::string unread_;
};

/// A child process. It ignores SIGINT, SIGTERM, SIGUSR1 and SIGTSTP, which are for its parent to act on, and
/// is killed when this object or the thread that made it ends.
class Child {
public:
    /// Throws std::system_error if the command cannot be started.
    explicit Child(const ChildSetup& setup);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    Channel& channel() { return channel_; }

    struct Ending {
        bool succeeded = false;
        std::string description;  ///< "exited with code 3", "was killed by SIGSEGV"
        std::optional<int> exit_code;
    };
    /// Waits up to `seconds` for that.
    bool has_ended(double seconds) const;
    /// Gives the child `grace_seconds` to end, kills it with its process group, and says how it ended.
    Ending end(double grace_seconds = 0);
    /// The last of what it printed since the previous call.
    std::string take_output(std::size_t limit = 2000);

private:
    SuspensionWatch suspensions_;  ///< For the time limits that its owner sets.
    int pid_ = -1;
    bool leads_group_;
    Channel channel_;
    FileDescriptor output_;
    std::optional<Ending> ending_;
};

/// In a child of tutti's own: takes over descriptor 3, and makes the parent's death kill the whole group.
Channel adopt_parent_channel();

struct CommandResult {
    bool succeeded = false;
    bool timed_out = false;
    std::string ending;
    std::string output;  ///< Standard output.
    std::string errors;  ///< The end of standard error.
    std::optional<int> exit_code;
};

/// Runs a command to its end. A command that cannot be started is a failed result.
CommandResult run_command(ChildSetup setup, double timeout_seconds, std::string_view input = {},
                          const std::stop_token& stop = {});

}  // namespace tutti::detail
