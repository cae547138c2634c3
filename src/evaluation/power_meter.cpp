#include "evaluation/power_meter.h"

#include <chrono>
#include <future>
#include <thread>

#include "core/process.h"

namespace tutti::detail {
namespace {

struct CounterStep {
    double seconds;
    double joules;
};

std::optional<CounterStep> await_counter_step(const std::function<std::optional<double>()>& read_joules) {
    const std::optional<double> before = read_joules();
    const double deadline = steady_seconds() + 2;
    while (before && steady_seconds() < deadline) {
        const std::optional<double> now = read_joules();
        if (now && *now != *before) return CounterStep{steady_seconds(), *now};
        std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
    return std::nullopt;
}

}  // namespace

std::optional<double> measure_power(const std::function<std::optional<double>()>& read_joules,
                                    const std::function<void()>& work, double seconds) {
    auto watts = std::async(std::launch::async, [&]() -> std::optional<double> {
        constexpr double settle_seconds = 0.2;
        std::this_thread::sleep_for(std::chrono::duration<double>(settle_seconds));
        const auto first = await_counter_step(read_joules);
        std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
        const auto last = await_counter_step(read_joules);
        if (!first || !last) return std::nullopt;
        return (last->joules - first->joules) / (last->seconds - first->seconds);
    });
    while (watts.wait_for(std::chrono::seconds(0)) != std::future_status::ready) work();
    return watts.get();
}

}  // namespace tutti::detail
