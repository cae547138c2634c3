#include "core/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <thread>

#include "core/error.h"

namespace tutti::detail {
namespace {

constexpr int channel_descriptor = 3;
constexpr int descriptor_count = 5;

/// Everything the new process needs, made beforehand: it shares our memory until exec and may not allocate.
struct ExecPlan {
    const ChildSetup& setup;
    std::vector<char*> command;
    std::vector<char*> environment;
    std::array<int, descriptor_count> descriptors;
    std::vector<int> to_close;
    pid_t parent = ::getpid();
    volatile int error = 0;
};

bool place_descriptors(std::array<int, descriptor_count> sources) {
    for (int& source : sources) {
        source = ::fcntl(source, F_DUPFD_CLOEXEC, descriptor_count);
        if (source < 0) return false;
    }
    for (int target = 0; target < descriptor_count; ++target) {
        if (::dup2(sources[target], target) < 0) return false;
    }
    return true;
}

[[noreturn]] void exec_planned(ExecPlan& plan) {
    for (const int number : {SIGINT, SIGTERM, SIGUSR1, SIGTSTP})
        std::signal(number, plan.setup.takes_signals ? SIG_DFL : SIG_IGN);
    for (const int restored : {SIGPIPE, SIGHUP}) std::signal(restored, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    if (::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && ::getppid() == plan.parent &&
        (plan.setup.share_group || ::setpgid(0, 0) == 0) && place_descriptors(plan.descriptors) &&
        (plan.setup.folder.empty() || ::chdir(plan.setup.folder.c_str()) == 0) &&
        ::sigprocmask(SIG_SETMASK, &none, nullptr) == 0) {
        for (const int descriptor : plan.to_close) ::close(descriptor);
        ::execvpe(plan.command[0], plan.command.data(), plan.environment.data());
    }
    plan.error = errno;
    ::_exit(127);
}

std::vector<std::string> child_environment(const ChildSetup& setup) {
    std::vector<std::string> entries;
    for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
    for (const auto& [name, value] : setup.environment) {
        const std::string prefix = name + "=";
        std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(prefix); });
        entries.push_back(prefix + value);
    }
    return entries;
}

std::vector<char*> as_argv(const std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(),
                           [](const std::string& word) { return const_cast<char*>(word.c_str()); });
    return pointers;
}

/// Libraries such as MPI's leave theirs open across an exec. closefrom would need glibc 2.34.
std::vector<int> descriptors_to_close() {
    std::vector<int> descriptors;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
        const int number = std::stoi(entry.path().filename());
        if (number >= descriptor_count) descriptors.push_back(number);
    }
    return descriptors;
}

/// Not clone: profilers and sanitizers follow a child only through fork or vfork, and hang on one they
/// missed.
[[gnu::noinline]] pid_t start_planned(ExecPlan& plan) {
    const pid_t pid = ::vfork();
    if (pid == 0) exec_planned(plan);
    return pid;
}

/// What posix_spawn does, plus the parent-death signal, which it cannot set.
pid_t spawn(const ChildSetup& setup, const std::array<int, descriptor_count>& descriptors) {
    const std::vector<std::string> environment = child_environment(setup);
    ExecPlan plan{setup, as_argv(setup.command), as_argv(environment), descriptors, descriptors_to_close()};
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t pid = start_planned(plan);
    if (pid < 0) plan.error = errno;
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (plan.error == 0) return pid;
    if (pid > 0) ::waitpid(pid, nullptr, 0);
    throw std::system_error(int{plan.error}, std::generic_category(), "cannot run " + setup.command.at(0));
}

/// Waits without reaping, so that the process id stays ours.
std::optional<siginfo_t> await_exit(pid_t pid, double seconds) {
    const double deadline = steady_seconds() + seconds;
    while (true) {
        siginfo_t info{};
        if (::waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return std::nullopt;
        if (info.si_pid == pid) return info;
        if (steady_seconds() >= deadline) return std::nullopt;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

}  // namespace

Child::Child(const ChildSetup& setup) : leads_group_(!setup.share_group), output_(anonymous_file()) {
    // The system would reap the child at once, and its process id could be another's by the time it is
    // killed.
    struct sigaction on_child {};
    if (::sigaction(SIGCHLD, nullptr, &on_child) != 0) fail_with_errno("sigaction");
    if (on_child.sa_handler == SIG_IGN || (on_child.sa_flags & SA_NOCLDWAIT) != 0)
        throw MachineError("this program ignores SIGCHLD, so tutti cannot watch its child processes");
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_with_errno("socketpair");
    channel_ = Channel(FileDescriptor(ends[0]));
    const FileDescriptor far_end(ends[1]);
    const FileDescriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    if (!nothing || ::fcntl(output_.get(), F_SETFL, O_APPEND) != 0) fail_with_errno("cannot prepare a child");
    const int extra = setup.extra_descriptor >= 0 ? setup.extra_descriptor : nothing.get();
    if (const auto& streams = setup.streams) {
        pid_ = spawn(setup, {(*streams)[0], (*streams)[1], (*streams)[2], nothing.get(), extra});
        return;
    }
    pid_ = setup.channel_on_stdio
               ? spawn(setup, {far_end.get(), far_end.get(), output_.get(), nothing.get(), extra})
               : spawn(setup, {nothing.get(), output_.get(), output_.get(), far_end.get(), extra});
}

Child::~Child() { end(); }

bool Child::has_ended(double seconds) const { return ending_ || await_exit(pid_, seconds); }

Child::Ending Child::end(double grace_seconds) {
    if (ending_) return *ending_;
    await_exit(pid_, grace_seconds);
    ::kill(leads_group_ ? -pid_ : pid_, SIGKILL);
    // A process stuck inside a driver cannot die, and must not take its parent with it.
    constexpr double kill_seconds = 5;
    const auto info = await_exit(pid_, kill_seconds);
    ::waitpid(pid_, nullptr, WNOHANG);
    if (!info) {
        ending_ = {false, "could not be killed"};
    } else if (info->si_code == CLD_EXITED) {
        ending_ = {info->si_status == 0, fmt::format("exited with code {}", info->si_status),
                   info->si_status};
    } else {
        ending_ = {false, fmt::format("was killed by signal {} ({})", info->si_status,
                                      ::strsignal(info->si_status))};
    }
    return *ending_;
}

std::string Child::take_output(std::size_t limit) {
    struct stat facts {};
    if (::fstat(output_.get(), &facts) != 0) fail_with_errno("cannot read a child's output");
    std::string text(std::min<std::size_t>(facts.st_size, limit), '\0');
    const auto start = facts.st_size - static_cast<off_t>(text.size());
    if (::pread(output_.get(), text.data(), text.size(), start) < 0 || ::ftruncate(output_.get(), 0) != 0) {
        fail_with_errno("cannot read a child's output");
    }
    text.erase(text.find_last_not_of(" \n") + 1);
    return text;
}

Channel adopt_parent_channel() {
    std::signal(SIGHUP, [](int) { ::kill(0, SIGKILL); });
    if (::fcntl(channel_descriptor, F_SETFD, FD_CLOEXEC) != 0 || ::getpgrp() != ::getpid() ||
        ::prctl(PR_SET_PDEATHSIG, SIGHUP) != 0) {
        throw InputError("this command is only for tutti to start");
    }
    return Channel(FileDescriptor(channel_descriptor));
}

CommandResult run_command(ChildSetup setup, double timeout_seconds, std::string_view input,
                          const std::stop_token& stop) {
    setup.channel_on_stdio = true;
    try {
        Child child(setup);
        const std::stop_callback interrupt(stop, [&] { child.channel().shut_down(); });
        child.channel().send_raw(input);
        Channel::Reply reply = child.channel().receive_all(timeout_seconds);
        const bool timed_out = reply.state == Channel::State::timed_out;
        const Child::Ending ending = child.end(timed_out || stop.stop_requested() ? 0 : 10);
        return {ending.succeeded,
                timed_out,
                timed_out ? fmt::format("ran over {} s", timeout_seconds) : ending.description,
                std::move(reply.bytes),
                child.take_output(setup.kept_errors),
                ending.exit_code};
    } catch (const std::system_error& error) {
        return {false, false, "could not be started", "", error.what()};
    }
}

}  // namespace tutti::detail
