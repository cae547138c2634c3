#pragma once

#include <functional>
#include <future>
#include <string>
#include <thread>

namespace tutti::detail {

/// Takes over SIGINT, SIGTERM and SIGUSR1 for good. Make it before any other thread.
/// After the first signal, the process has a few seconds to end by itself before it is ended with code 75.
class SignalWatch {
public:
    /// `on_signal` gets the signal's name, once, on a thread of its own.
    explicit SignalWatch(std::function<void(const std::string&)> on_signal);
    SignalWatch(const SignalWatch&) = delete;
    SignalWatch& operator=(const SignalWatch&) = delete;
    ~SignalWatch();

private:
    std::promise<void> ended_;
    std::thread thread_;
};

}  // namespace tutti::detail
