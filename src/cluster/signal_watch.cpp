#include "cluster/signal_watch.h"

#include <pthread.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "cluster/exit_code.h"

namespace tutti::detail {
namespace {

constexpr std::chrono::seconds time_to_save{9};

std::string signal_name(int number) {
    if (number == SIGINT) return "SIGINT";
    return number == SIGTERM ? "SIGTERM" : "SIGUSR1";
}

}  // namespace

SignalWatch::SignalWatch(std::function<void(const std::string&)> on_signal) {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGINT, SIGTERM, SIGUSR1}) sigaddset(&signals, number);
    if (const int error = pthread_sigmask(SIG_BLOCK, &signals, nullptr); error != 0) {
        throw std::system_error(error, std::generic_category(), "cannot block signals");
    }
    thread_ = std::thread([signals, notify = std::move(on_signal), ended = ended_.get_future()] {
        const auto ends_within = [&](std::chrono::seconds time) {
            return ended.wait_for(time) == std::future_status::ready;
        };
        int number = 0;
        if (sigwait(&signals, &number) != 0 || ends_within({})) return;
        notify(signal_name(number));
        // The journal already holds every result, so nothing is lost if the main thread is stuck.
        if (!ends_within(time_to_save)) std::_Exit(exit_resumable);
    });
}

SignalWatch::~SignalWatch() {
    ended_.set_value();
    pthread_kill(thread_.native_handle(), SIGUSR1);
    thread_.join();
}

}  // namespace tutti::detail
