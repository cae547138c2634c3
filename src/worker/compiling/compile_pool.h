#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "program/program.h"
#include "worker/compiling/binary_cache.h"

namespace tutti::detail {

/// Compiles programs in the background.
class CompileQueue {
public:
    /// Called on any thread, and not at all once the queue is being destroyed.
    using Done = std::function<void(Binary)>;

    virtual ~CompileQueue() = default;
    virtual void submit(Program program, bool urgent, Done done) = 0;
};

/// Warm compile processes at low priority, started as they are needed. Safe to call from any thread.
class CompilePool final : public CompileQueue {
public:
    CompilePool(unsigned processes, double timeout_seconds, BinaryCache& cache);
    /// Kills running compilers at once.
    ~CompilePool() override;

    /// Compiles in order of arrival, `urgent` ones first, and stores the result in the cache.
    /// A failure that may be the machine's is tried once more in a fresh process, and then put to a canary.
    void submit(Program program, bool urgent, Done done) override;
    /// Takes the binary from the cache, or waits for its compile. Throws Interrupted on a stop, and
    /// MachineFault.
    Binary find_or_compile(Program program, const std::stop_token& stop = {});

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// The body of `tutti internal-compile`.
int serve_compiles();

}  // namespace tutti::detail
