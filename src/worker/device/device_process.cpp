#include "worker/device/device_process.h"

#include <fmt/core.h>

#include <algorithm>

#include "backends/traits.h"
#include "core/own_program.h"
#include "worker/huge_pages.h"

namespace tutti::detail {
namespace {

std::string_view doing(Step::Activity activity) {
    switch (activity) {
        case Step::Activity::opening:
            return "opening the device";
        case Step::Activity::loading:
            return "loading the program";
        case Step::Activity::running:
        case Step::Activity::computing_expected:
            return "the launch";
        case Step::Activity::verifier:
            return "the call";
        default:
            return "preparing or checking the buffers";
    }
}

/// A failure is evidence that a second attempt might lose.
bool has_only_times(const DeviceAnswer& answer) {
    const auto* outcome = std::get_if<Outcome>(&answer);
    const auto is_timed = [](const Measurement& one) {
        return one.status == Status::ok && !one.samples_ms.empty();
    };
    return outcome != nullptr && std::ranges::all_of(outcome->measurements, is_timed);
}

}  // namespace

DeviceProcess::DeviceProcess(const Job& job, const SealedJob& sealed_job, DeviceInfo device,
                             std::stop_token stop)
    : job_(job), sealed_job_(sealed_job), device_(std::move(device)), stop_(std::move(stop)) {
    restart();
}

void DeviceProcess::restart() {
    child_.reset();
    const FileDescriptor files = offer_device_files(sealed_job_, workload_cache_);
    ChildSetup setup{.command = {tutti_program(), "internal-device"}, .extra_descriptor = files.get()};
    setup.environment = device_environment(device_);
    // Not on a CPU or for an application, where it would change the speed of the code under test.
    if (device_.is_gpu && !job_.application) setup.environment.push_back(huge_page_heap());
    child_ = std::make_unique<Child>(setup);
    child_->channel().send(pack(device_));
    programs_loaded_ = 0;
}

DeviceAnswer DeviceProcess::evaluate(const Request& request) {
    // A sample that spans a suspension could make the best configuration look like a clear loser.
    constexpr int most_attempts = 3;
    for (int attempt = 1;; ++attempt) {
        const double suspended_before = seconds_suspended();
        DeviceAnswer answer = evaluate_once(request);
        if (seconds_suspended() == suspended_before || !has_only_times(answer) || attempt == most_attempts)
            return answer;
    }
}

DeviceAnswer DeviceProcess::evaluate_once(const Request& request) {
    // Host code is never unloaded, and each program holds a descriptor.
    const bool loads_host_code =
        job_.verify.verifier || is_host_code(source_of(job_, Role::kernel, device_.model.backend).language);
    const std::size_t most_programs = loads_host_code || !device_.is_gpu ? 200 : 800;
    if (!child_ || (programs_loaded_ >= most_programs && !job_.application)) restart();
    programs_loaded_ += request.configurations.size();

    DeviceAnswer answer;
    {
        const std::stop_callback interrupt(stop_, [&] { child_->channel().shut_down(); });
        child_->take_output();
        child_->channel().send(pack(request));
        answer = await_answer();
    }
    if (std::holds_alternative<Fault>(answer)) child_.reset();
    return answer;
}

DeviceAnswer DeviceProcess::await_answer() {
    constexpr double opening_seconds = 120;
    Step step{Step::Activity::opening, 0, opening_seconds};
    while (true) {
        const double since = steady_seconds();
        // A profiler may replay a launch many times, or wait for its user.
        const bool is_unlimited = step.seconds < 0 || is_under_tool(device_.model.backend);
        const bool is_waiting = step.activity == Step::Activity::waiting;
        Channel::Reply message =
            is_waiting ? await_turn()
                       : child_->channel().receive(is_unlimited ? -1 : step.seconds + step_repeat_seconds);
        if (is_waiting) seconds_waited_ += steady_seconds() - since;
        if (stop_.stop_requested()) throw Interrupted();
        if (message.state != Channel::State::received) return explain_silence(message.state, step);
        auto reply = unpack<DeviceReply>(std::move(message.bytes));
        if (auto* outcome = std::get_if<Outcome>(&reply)) return std::move(*outcome);
        if (auto* fault = std::get_if<Fault>(&reply)) return std::move(*fault);
        if (auto* refusal = std::get_if<Refusal>(&reply)) throw InputError(refusal->message);
        step = std::get<Step>(reply);
    }
}

Channel::Reply DeviceProcess::await_turn() {
    constexpr double quiet_seconds = 30;
    Channel::Reply message = child_->channel().receive(has_told_of_waiting_ ? -1 : quiet_seconds);
    if (message.state != Channel::State::timed_out) return message;
    warn(fmt::format("waiting for a turn on {}, which another rank or job of yours is using",
                     device_.model.name));
    has_told_of_waiting_ = true;
    return child_->channel().receive(-1);
}

Fault DeviceProcess::explain_silence(Channel::State state, const Step& step) {
    if (state == Channel::State::timed_out) {
        child_->end();
        return {
            step, Status::timeout,
            fmt::format("{} did not end within {} s",
                        job_.application && step.activity == Step::Activity::running ? "the run"
                                                                                     : doing(step.activity),
                        step.seconds)};
    }
    const std::string ending = child_->end(2).description;
    const std::string output = child_->take_output(500);
    return {step, Status::crash,
            fmt::format("the process {}{}{}", ending, output.empty() ? "" : ": ", output)};
}

}  // namespace tutti::detail
