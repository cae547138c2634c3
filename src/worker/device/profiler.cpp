#include "worker/device/profiler.h"

#include <algorithm>

#include "backends/peak_program.h"
#include "core/hash.h"
#include "core/profile.h"
#include "core/serialize.h"
#include "worker/compiling/compile_pool.h"

namespace tutti::detail {
namespace {

/// The peaks are kept in the cache of binaries, which is bounded, checked and safe to share.
std::string peaks_key(const DeviceInfo& device) {
    return Hasher().add(peak_program(device).key).add(device.uuid).add(device.driver).digest();
}

Binary compile_peak_program(const Job& job, const DeviceInfo& device, const std::stop_token& stop) {
    BinaryCache cache;
    try {
        return CompilePool(1, job.measure.compile_timeout, cache).find_or_compile(peak_program(device), stop);
    } catch (const std::runtime_error& error) {
        // This rank may have no compiler.
        return {Status::compile_error, error.what()};
    }
}

/// The valid ones: the fastest, the baseline, and then the others by their time.
std::vector<std::size_t> by_interest(const Request& timed, const NamedValues& baseline,
                                     const std::vector<Measurement>& measurements) {
    std::vector<std::size_t> order;
    for (std::size_t k = 0; k < measurements.size(); ++k) {
        if (measurements[k].status == Status::ok && !measurements[k].samples_ms.empty()) order.push_back(k);
    }
    if (order.empty()) return order;
    std::ranges::sort(order, {}, [&](std::size_t k) { return measurements[k].time_ms; });
    std::stable_partition(order.begin() + 1, order.end(),
                          [&](std::size_t k) { return timed.configurations[k].values == baseline; });
    return order;
}

}  // namespace

Profiler::Profiler(const Job& job, const DeviceInfo& device, DeviceLink& link, std::stop_token stop)
    : job_(job), device_(device), link_(link), stop_(std::move(stop)) {}

bool Profiler::is_wanted(Request::Mode mode) const {
    const Profiling scope = job_.measure.profile;
    if (scope == Profiling::off || job_.application) return false;
    if (is_host_code(source_of(job_, Role::kernel, device_.model.backend).language)) return false;
    if (mode == Request::Mode::time) return scope == Profiling::all;
    return mode == Request::Mode::interleave && (scope != Profiling::quick || device_.is_gpu);
}

double Profiler::seconds_allowed() const {
    if (job_.measure.profile != Profiling::quick) return HUGE_VAL;
    constexpr double always_seconds = 0.45;
    constexpr double share_of_run = 0.01;
    return always_seconds + share_of_run * (steady_seconds() - started_) - seconds_spent_;
}

void Profiler::prepare_peaks() {
    if (peaks_ || peak_binary_.valid() || !is_wanted(Request::Mode::interleave)) return;
    if (job_.measure.profile == Profiling::quick) {
        if (const std::optional<Binary> kept = BinaryCache().find(peaks_key(device_))) {
            peaks_ = from_bytes<NamedValues>(kept->image);
            return;
        }
    }
    // On a CPU, the compiler would run beside the timing.
    peak_binary_ = std::async(device_.is_gpu ? std::launch::async : std::launch::deferred,
                              compile_peak_program, std::cref(job_), std::cref(device_), stop_);
}

NamedValues Profiler::peaks(const Request& timed) {
    prepare_peaks();
    if (peaks_) return *peaks_;
    peaks_.emplace();
    Binary binary = peak_binary_.get();
    if (binary.status != Status::ok) return {};
    const DeviceAnswer answer = link_.evaluate({.mode = Request::Mode::peaks,
                                                .configurations = {{{}, std::move(binary)}},
                                                .support = timed.support});
    const auto* outcome = std::get_if<Outcome>(&answer);
    if (outcome == nullptr || outcome->notes.empty()) return {};
    BinaryCache().store(peaks_key(device_), {.image = to_bytes(outcome->notes)});
    return peaks_.emplace(outcome->notes);
}

NamedValues Profiler::add_profiles(const Request& timed, const NamedValues& baseline,
                                   std::vector<Measurement>& measurements) {
    if (!is_wanted(timed.mode)) return {};
    const std::vector<std::size_t> order = by_interest(timed, baseline, measurements);
    if (order.empty()) return {};
    NamedValues notes;
    if (failure_.empty()) {
        Request request = timed;
        request.mode = Request::Mode::profile;
        request.profile_seconds = seconds_allowed();
        request.configurations.clear();
        for (const std::size_t k : order) {
            request.configurations.push_back(timed.configurations[k]);
            request.times_ms.push_back(measurements[k].time_ms);
        }
        const double start = steady_seconds();
        DeviceAnswer answer = link_.evaluate(request);
        seconds_spent_ += steady_seconds() - start;
        if (auto* outcome = std::get_if<Outcome>(&answer)) {
            notes = std::move(outcome->notes);
            for (std::size_t k = 0; k < order.size(); ++k) {
                for (auto& [name, value] : outcome->measurements[k].extras)
                    set_value(measurements[order[k]].extras, name, std::move(value));
            }
        } else {
            failure_ = "Profiling failed, which --profile off avoids: " + std::get<Fault>(answer).message;
        }
    }
    if (!failure_.empty()) notes = {{counters_note, failure_}};
    for (auto& peak : peaks(timed)) notes.push_back(std::move(peak));
    return notes;
}

}  // namespace tutti::detail
