#include "worker/compiling/compile_pool.h"

#include <fmt/core.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <thread>

#include "backends/traits.h"
#include "core/own_program.h"
#include "core/process.h"
#include "worker/compiling/compile_faults.h"
#include "worker/compiling/compile_messages.h"
#include "worker/compiling/compile_scratch.h"
#include "worker/compiling/diagnostic.h"
#include "worker/huge_pages.h"
#include "worker/interrupted.h"

namespace tutti::detail {
namespace {

/// The channels of running compile processes, so that another thread can end every wait on them.
class OpenChannels {
public:
    void add(const Channel& channel) {
        const std::lock_guard lock(mutex_);
        channels_.insert(&channel);
        if (is_closed_) channel.shut_down();
    }
    void remove(const Channel& channel) {
        const std::lock_guard lock(mutex_);
        channels_.erase(&channel);
    }
    void close() {
        const std::lock_guard lock(mutex_);
        is_closed_ = true;
        for (const Channel* channel : channels_) channel->shut_down();
    }
    bool is_closed() {
        const std::lock_guard lock(mutex_);
        return is_closed_;
    }

private:
    std::mutex mutex_;
    std::set<const Channel*> channels_;
    bool is_closed_ = false;
};

ChildSetup compile_process_setup(const CompileScratch& scratch) {
    ChildSetup setup{.command = {tutti_program(), "internal-compile"}, .environment = compile_environment()};
    setup.environment.emplace_back("TMPDIR", scratch.path());
    setup.environment.push_back(huge_page_heap());
    return setup;
}

class CompileProcess {
public:
    explicit CompileProcess(OpenChannels& channels)
        : channels_(channels), child_(compile_process_setup(scratch_)) {
        channels_.add(child_.channel());
    }
    ~CompileProcess() { channels_.remove(child_.channel()); }

    Child& child() { return child_; }

private:
    OpenChannels& channels_;
    CompileScratch scratch_;
    Child child_;
};

/// Lets compiles run side by side, or one alone.
class CompileTurns {
public:
    class Turn {
    public:
        Turn(CompileTurns& turns, bool alone) {
            // While one waits here for the others to end, no new one starts.
            const std::lock_guard in_line(turns.line_);
            if (alone) {
                alone_ = std::unique_lock(turns.running_);
            } else {
                together_ = std::shared_lock(turns.running_);
            }
        }

    private:
        std::unique_lock<std::shared_mutex> alone_;
        std::shared_lock<std::shared_mutex> together_;
    };

private:
    std::mutex line_;
    std::shared_mutex running_;
};

double unix_seconds_now() {
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

/// One that a later run may not meet, so that no cache keeps it.
Binary transient_failure(Status status, std::string message) {
    return {.status = status, .message = std::move(message), .reusable = false};
}

}  // namespace

struct CompilePool::State {
    struct Order {
        Program program;
        Done done;
    };

    /// Nothing once the pool is being destroyed.
    std::optional<Order> next_order() {
        std::unique_lock lock(mutex);
        arrival.wait(lock, [&] { return is_stopping || !urgent.empty() || !ordinary.empty(); });
        if (is_stopping) return std::nullopt;
        std::deque<Order>& queue = urgent.empty() ? ordinary : urgent;
        Order order = std::move(queue.front());
        queue.pop_front();
        return order;
    }

    void supervise() {
        std::optional<CompileProcess> process;
        while (std::optional<Order> order = next_order()) {
            Binary binary = build(order->program, process);
            {
                const std::lock_guard lock(mutex);
                --unfinished;
                if (is_stopping) return;
            }
            order->done(std::move(binary));
        }
    }

    Binary build(const Program& program, std::optional<CompileProcess>& process) {
        if (!program.fault.empty()) return without_source(program);
        const double started = steady_seconds();
        Binary binary = compile_and_judge(program, process);
        binary.compile_ms = (steady_seconds() - started) * 1e3;
        binary.reusable = binary.reusable && program.reusable;
        cache.store(program.key, binary);
        return binary;
    }

    /// A generator needs the machine as much as a compiler does.
    static Binary without_source(const Program& program) {
        Binary failure = transient_failure(Status::compile_error, program.fault);
        try {
            const TemporaryFolder folder;
            write_file(folder.path() + "/probe", program.fault);
        } catch (const std::system_error& error) {
            return machine_fault(error.what());
        }
        return tells_of_a_shortage(failure, program) ? machine_fault(failure.message) : failure;
    }

    /// A failure that is not plainly the program's counts only if it comes again, and a canary compiles.
    Binary compile_and_judge(const Program& program, std::optional<CompileProcess>& process) {
        Binary binary = compile(program, process, timeout_seconds, /*alone=*/false);
        if (!is_about_the_program(binary) && binary.status != Status::compile_timeout) {
            process.reset();
            binary = compile(program, process, timeout_seconds, may_lack_memory(binary));
        }
        if (binary.is_machine_fault || tells_of_a_shortage(binary, program))
            return machine_fault(binary.message);
        if (is_about_the_program(binary)) return binary;
        constexpr double least_patience_seconds = 60;
        const Binary canary = compile(canary_for(program), process,
                                      std::max(timeout_seconds, least_patience_seconds), /*alone=*/false);
        return canary.status == Status::ok ? binary : machine_fault(canary.message);
    }

    Binary compile(const Program& program, std::optional<CompileProcess>& process, double seconds,
                   bool alone) {
        const CompileTurns::Turn turn(turns, alone);
        if (channels.is_closed()) return transient_failure(Status::compile_error, "the compiler was stopped");
        try {
            const double began = unix_seconds_now();
            Binary binary = ask(program, process, seconds);
            cache.input_hashes().fill_in(binary, began);
            binary.message = shortened_diagnostic(std::move(binary.message));
            return binary;
        } catch (const std::exception& error) {
            return {.status = Status::compile_error,
                    .message = error.what(),
                    .reusable = false,
                    .is_machine_fault = true};
        }
    }

    Binary ask(const Program& program, std::optional<CompileProcess>& process, double seconds) {
        if (!process) process.emplace(channels);
        Child& child = process->child();
        child.channel().send(bytes_of(program));
        Channel::Reply reply = child.channel().receive(seconds);
        const std::string output = child.take_output();
        if (reply.state == Channel::State::received) {
            Binary binary = binary_from(std::move(reply.bytes));
            if (binary.status != Status::ok) binary.message = with_first_error_on_top(binary.message);
            return binary;
        }
        const bool timed_out = reply.state == Channel::State::timed_out;
        const std::string ending = child.end(timed_out || channels.is_closed() ? 0 : 1).description;
        process.reset();
        if (timed_out) {
            return transient_failure(Status::compile_timeout,
                                     fmt::format("the compiler ran over compile_timeout, {} s", seconds));
        }
        return transient_failure(Status::compile_error, fmt::format("the compiler {}{}{}", ending,
                                                                    output.empty() ? "" : ":\n", output));
    }

    const unsigned processes;
    const double timeout_seconds;
    BinaryCache& cache;
    OpenChannels channels;
    CompileTurns turns;
    std::mutex mutex;
    std::condition_variable arrival;
    std::deque<Order> urgent;
    std::deque<Order> ordinary;
    std::size_t unfinished = 0;
    bool is_stopping = false;
    std::vector<std::thread> supervisors;
};

CompilePool::CompilePool(unsigned processes, double timeout_seconds, BinaryCache& cache)
    : state_(new State{std::max(processes, 1U), timeout_seconds, cache}) {
    CompileScratch::remove_abandoned();
}

CompilePool::~CompilePool() {
    {
        const std::lock_guard lock(state_->mutex);
        state_->is_stopping = true;
    }
    state_->arrival.notify_all();
    state_->channels.close();
    for (std::thread& supervisor : state_->supervisors) supervisor.join();
}

void CompilePool::submit(Program program, bool urgent, Done done) {
    State& state = *state_;
    const std::lock_guard lock(state.mutex);
    if (state.is_stopping) return;
    (urgent ? state.urgent : state.ordinary).push_back({std::move(program), std::move(done)});
    if (state.supervisors.size() < std::min<std::size_t>(++state.unfinished, state.processes)) {
        state.supervisors.emplace_back(&State::supervise, &state);
    }
    state.arrival.notify_one();
}

Binary CompilePool::find_or_compile(Program program, const std::stop_token& stop) {
    if (std::optional<Binary> cached = state_->cache.find(program.key)) return std::move(*cached);
    struct Answer {
        std::mutex mutex;
        std::condition_variable_any given;
        std::optional<Binary> binary;
    };
    // Shared, because the compile goes on after an interrupted wait.
    const auto answer = std::make_shared<Answer>();
    submit(std::move(program), false, [answer](Binary binary) {
        const std::lock_guard lock(answer->mutex);
        answer->binary = std::move(binary);
        answer->given.notify_one();
    });
    std::unique_lock lock(answer->mutex);
    answer->given.wait(lock, stop, [&] { return answer->binary.has_value(); });
    std::optional<Binary> binary = std::move(answer->binary);
    lock.unlock();
    if (!binary) throw Interrupted();
    if (binary->is_machine_fault) throw MachineFault(binary->message);
    state_->cache.warn_if_unwritable();
    return std::move(*binary);
}

}  // namespace tutti::detail
