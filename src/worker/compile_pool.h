#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "program/program.h"

namespace tutti {

/// Binaries kept between runs, under XDG_CACHE_HOME. Safe across threads and jobs, and bounded in size.
class BinaryCache {
public:
    BinaryCache();
    ~BinaryCache();

    /// A damaged entry is removed, and counts as missing.
    std::optional<Binary> find(const std::string& key) const;
    /// Failures that may not recur are not kept. A cache that cannot be written is no error.
    void store(const std::string& key, const Binary& binary);
    /// Warns, once in all, if a `store` has failed. That happens on the pool's threads, where nobody listens.
    void warn_if_unwritable();

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Warm compile processes at low priority, started as they are needed. Safe to call from any thread.
class CompilePool {
public:
    /// Called on one of the pool's threads, and not at all once the pool is being destroyed.
    using Done = std::function<void(Binary)>;

    CompilePool(unsigned processes, double timeout_seconds, BinaryCache& cache);
    /// Kills running compilers at once.
    ~CompilePool();

    /// Compiles in order of arrival, `urgent` ones first, and stores the result in the cache.
    /// A compiler that dies is tried once more in a fresh process.
    void submit(Program program, bool urgent, Done done);
    /// Takes the binary from the cache, or waits for its compile. Throws Interrupted on a stop.
    Binary find_or_compile(Program program, const std::stop_token& stop = {});

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// The body of `tutti internal-compile`.
int serve_compiles();

}  // namespace tutti
