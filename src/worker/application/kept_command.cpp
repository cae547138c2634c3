#include "worker/application/kept_command.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <thread>

#include "core/clock.h"
#include "core/error.h"
#include "core/files.h"
#include "core/process.h"
#include "worker/application/own_environment.h"

namespace tutti::detail {
namespace {

/// What the keeper tells its parent.
struct KeeperReport {
    bool has_started = false;
    bool succeeded = false;
    bool was_disturbed = false;  ///< By a signal from outside, which says nothing about the command.
    double wall_ms = 0;
    std::array<char, 1000> ending{};
};

/// A pipe, and the start and end of what came through it. A socket would not do: /dev/stdout cannot open one.
class CapturedStream {
public:
    CapturedStream() {
        std::array<int, 2> ends{};
        if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("cannot make a pipe");
        reading = FileDescriptor(ends[0]);
        writing = FileDescriptor(ends[1]);
    }

    void read_some() {
        std::array<char, 1 << 16> block;
        const ssize_t count = ::read(reading.get(), block.data(), block.size());
        if (count < 0 && errno != EINTR) fail_with_errno("cannot read a command's output");
        if (count == 0) reading = {};
        if (count <= 0) return;
        text.append(block.data(), count);
        constexpr std::size_t kept = std::size_t{16} << 20;
        if (text.size() > 3 * kept) text.replace(kept, text.size() - 2 * kept, "\n[...]\n");
    }

    FileDescriptor reading;
    FileDescriptor writing;
    std::string text;
};

void read_to_the_end(CapturedStream& output, CapturedStream& errors) {
    while (output.reading || errors.reading) {
        std::array waits{pollfd{output.reading.get(), POLLIN, 0}, pollfd{errors.reading.get(), POLLIN, 0}};
        if (::poll(waits.data(), waits.size(), -1) < 0 && errno != EINTR)
            fail_with_errno("cannot wait for a command's output");
        if (waits[0].revents != 0) output.read_some();
        if (waits[1].revents != 0) errors.read_some();
    }
}

void kill_own_children() {
    namespace fs = std::filesystem;
    std::error_code error;
    for (fs::directory_iterator entry("/proc", error); entry != fs::directory_iterator();
         entry.increment(error)) {
        const std::string number = entry->path().filename();
        if (number.find_first_not_of("0123456789") != std::string::npos) continue;
        std::string facts;
        std::getline(std::ifstream(entry->path() / "stat"), facts, '\0');
        // After the name come the state and the parent: "(name) S 123".
        const std::size_t name_end = facts.rfind(')');
        if (name_end != std::string::npos && std::stoi(facts.substr(name_end + 4)) == ::getpid())
            ::kill(std::stoi(number), SIGKILL);
    }
}

/// Orphans become the keeper's children, whatever group or session they have moved to.
void end_all_descendants() {
    const double deadline = steady_seconds() + 5;
    while (steady_seconds() < deadline) {
        const pid_t ended = ::waitpid(-1, nullptr, WNOHANG);
        if (ended < 0) return;
        if (ended > 0) continue;
        kill_own_children();
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

/// SIGHUP tells of the parent's death. A scheduler sends the last three to every process of a job.
sigset_t keeper_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGUSR1}) sigaddset(&signals, number);
    return signals;
}

KeeperReport watch_command(const ChildSetup& setup) {
    KeeperReport report;
    const sigset_t signals = keeper_signals();
    const SuspensionWatch started_ahead;
    const double start = steady_seconds();
    Child child(setup);
    report.has_started = true;
    while (!child.has_ended(0)) {
        const int number = ::sigwaitinfo(&signals, nullptr);
        if (number == SIGHUP) break;
        if (number > 0 && number != SIGCHLD) report.was_disturbed = true;
    }
    report.wall_ms = (steady_seconds() - start) * 1e3;
    const Child::Ending ending = child.end();
    report.succeeded = ending.succeeded;
    // So does the system end a process when another has taken the memory.
    if (ending.description.starts_with("was killed by signal 9 ")) report.was_disturbed = true;
    ending.description.copy(report.ending.data(), report.ending.size() - 1);
    return report;
}

/// In a group of its own, it outlives the kill that ends its parent's.
[[noreturn]] void be_keeper(const KeptCommand& command, const std::array<int, 3>& streams, int report_file,
                            pid_t parent) {
    const sigset_t signals = keeper_signals();
    if (::sigprocmask(SIG_BLOCK, &signals, nullptr) != 0 || ::setpgid(0, 0) != 0 ||
        ::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 || ::prctl(PR_SET_PDEATHSIG, SIGHUP) != 0 ||
        ::getppid() != parent) {
        ::_exit(EXIT_FAILURE);
    }
    KeeperReport report;
    try {
        take_own_environment(command.environment);
        report = watch_command(
            {.command = command.words, .folder = command.folder, .streams = streams, .takes_signals = true});
    } catch (const std::exception& error) {
        std::string_view(error.what()).copy(report.ending.data(), report.ending.size() - 1);
    }
    end_all_descendants();
    std::error_code ignored;
    if (::getppid() != parent) std::filesystem::remove_all(command.folder, ignored);
    ::_exit(::write(report_file, &report, sizeof report) == sizeof report ? EXIT_SUCCESS : EXIT_FAILURE);
}

KeptResult run_under_keeper(const KeptCommand& command, bool& was_disturbed) {
    const FileDescriptor input = anonymous_file();
    write_all(input.get(), command.input, "a command's input");
    if (::lseek(input.get(), 0, SEEK_SET) != 0) fail_with_errno("cannot prepare a command's input");
    const FileDescriptor report_file = anonymous_file();
    CapturedStream output;
    CapturedStream errors;
    const pid_t parent = ::getpid();
    const pid_t keeper = ::fork();
    if (keeper < 0) fail_with_errno("cannot start a process");
    if (keeper == 0)
        be_keeper(command, {input.get(), output.writing.get(), errors.writing.get()}, report_file.get(),
                  parent);
    output.writing = {};
    errors.writing = {};
    read_to_the_end(output, errors);
    if (::waitpid(keeper, nullptr, 0) != keeper) fail_with_errno("cannot wait for a command");

    KeeperReport report;
    if (::pread(report_file.get(), &report, sizeof report, 0) != sizeof report)
        return {true,
                false,
                "lost the process that watched it",
                0,
                std::move(output.text),
                std::move(errors.text)};
    was_disturbed = report.was_disturbed;
    return {report.has_started, report.succeeded,       report.ending.data(),
            report.wall_ms,     std::move(output.text), std::move(errors.text)};
}

}  // namespace

std::string KeptResult::last_words() const {
    constexpr std::size_t shown = 400;
    std::string words;
    for (const std::string* text : {&errors, &output}) {
        const std::size_t end = text->find_last_not_of(" \r\n") + 1;
        std::size_t start = end - std::min(end, shown);
        if (const std::size_t line = text->find('\n', start); start > 0 && line < end) start = line + 1;
        if (start < end) words += (words.empty() ? ": " : "\n") + text->substr(start, end - start);
    }
    std::erase(words, '\0');
    return words;
}

KeptResult run_kept(const KeptCommand& command) {
    if (command.words.empty()) return {.ending = "every word of the command is empty"};
    bool was_disturbed = false;
    KeptResult result = run_under_keeper(command, was_disturbed);
    if (!was_disturbed) return result;
    // If the whole job is being stopped, this process ends meanwhile, and nothing is stored.
    std::this_thread::sleep_for(std::chrono::seconds(1));
    return run_under_keeper(command, was_disturbed);
}

}  // namespace tutti::detail
