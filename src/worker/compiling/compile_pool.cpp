#include "worker/compiling/compile_pool.h"

#include <fmt/core.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <thread>

#include "backends/traits.h"
#include "core/own_program.h"
#include "core/process.h"
#include "worker/compiling/compile_messages.h"
#include "worker/compiling/compile_scratch.h"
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

/// One that a later run may not meet, so that no cache keeps it.
Binary transient_failure(Status status, std::string message) {
    return {.status = status, .message = std::move(message), .reusable = false};
}

/// Results keep each message, and the first error is the one that matters.
void shorten_diagnostic(std::string& message) {
    constexpr std::size_t longest = 4000;
    if (message.size() <= longest) return;
    const std::size_t error = message.find("error");
    if (error != std::string::npos && error > longest / 2) message.erase(0, message.rfind('\n', error) + 1);
    if (message.size() > longest)
        message.replace(std::min(message.rfind('\n', longest), longest), std::string::npos, "\n...");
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
        if (!program.fault.empty()) return transient_failure(Status::compile_error, program.fault);
        const double started = steady_seconds();
        Binary binary;
        try {
            binary = compile(program, process);
        } catch (const std::exception& error) {
            binary = transient_failure(Status::compile_error,
                                       fmt::format("cannot start a compiler: {}", error.what()));
        }
        binary.compile_ms = (steady_seconds() - started) * 1e3;
        binary.reusable = binary.reusable && program.reusable;
        shorten_diagnostic(binary.message);
        cache.store(program.key, binary);
        return binary;
    }

    Binary compile(const Program& program, std::optional<CompileProcess>& process) {
        const std::string request = bytes_of(program);
        std::string death = "the compiler was stopped";
        for (int attempt = 0; attempt < 2 && !channels.is_closed(); ++attempt) {
            if (!process) process.emplace(channels);
            Child& child = process->child();
            child.channel().send(request);
            Channel::Reply reply = child.channel().receive(timeout_seconds);
            const std::string output = child.take_output();
            if (reply.state == Channel::State::received) return binary_from(std::move(reply.bytes));
            const bool timed_out = reply.state == Channel::State::timed_out;
            const double grace_seconds = timed_out || channels.is_closed() ? 0 : 1;
            death = fmt::format("the compiler {}{}{}", child.end(grace_seconds).description,
                                output.empty() ? "" : ":\n", output);
            process.reset();
            if (timed_out) {
                return transient_failure(
                    Status::compile_timeout,
                    fmt::format("the compiler ran over compile_timeout, {} s", timeout_seconds));
            }
        }
        return transient_failure(Status::compile_error, death);
    }

    const unsigned processes;
    const double timeout_seconds;
    BinaryCache& cache;
    OpenChannels channels;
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
    state_->cache.warn_if_unwritable();
    return std::move(*binary);
}

}  // namespace tutti::detail
