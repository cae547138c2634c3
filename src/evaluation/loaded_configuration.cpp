#include "evaluation/loaded_configuration.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/hash.h"
#include "core/process.h"
#include "evaluation/power_meter.h"
#include "evaluation/screening.h"
#include "evaluation/stopping.h"
#include "evaluation/tensor_layout.h"
#include "evaluation/value_dependence.h"
#include "job/data_file.h"

namespace tutti::detail {
namespace {

/// Adds the time of its own life to one of a measurement's phases.
class PhaseClock {
public:
    explicit PhaseClock(float& total_ms) : total_ms_(total_ms) {}
    PhaseClock(const PhaseClock&) = delete;
    PhaseClock& operator=(const PhaseClock&) = delete;
    ~PhaseClock() { total_ms_ += static_cast<float>((steady_seconds() - start_) * 1e3); }

private:
    float& total_ms_;
    double start_ = steady_seconds();
};

bool uses_shared_memory(const Resources& resources, const std::vector<Launch>& launches) {
    for (const Launch& launch : launches) {
        if (launch.shared_bytes > 0 ||
            std::ranges::count(launch.arguments, LaunchArgument::Kind::local, &LaunchArgument::kind) > 0)
            return true;
    }
    return resources.shared_bytes > 0;
}

}  // namespace

LoadedConfiguration::LoadedConfiguration(DeviceContext& context, WorkloadSupply& supply,
                                         const Request& request, const CompiledConfiguration& compiled,
                                         Measurement& measurement)
    : context_(context),
      supply_(supply),
      request_(request),
      compiled_(compiled),
      measurement_(measurement),
      scope_(configuration_scope(request.constants, context.info().model, compiled.values)) {
    const PhaseClock clock(measurement_.phases.setup_ms);
    context_.begin(Step::Activity::loading);
    module_ = context_.device_for(Role::kernel).load(compiled.binary);
    measurement_.resources = module_->resources();
    if (request.verifier)
        verifier_.emplace(context, *request.verifier, context.job().measure.reference_timeout);
    bind();
}

void LoadedConfiguration::bind() {
    // The old buffers go first, since the device may have no room for both sets.
    once_.reset();
    batch_.reset();
    workload_.reset();
    calibrated_ = false;
    context_.begin(Step::Activity::preparing);
    workload_ = std::make_unique<Workload>(supply_.workload_for(request_, compiled_, scope_));
    context_.begin(Step::Activity::loading);
    try {
        launches_ = workload_->bind(context_.job().kernel, scope_, *module_);
    } catch (const InputError& error) {
        throw DeviceError(Status::launch_error, error.what());
    }
    once_ = context_.device_for(Role::kernel).prepare(launches_, 1);
}

void LoadedConfiguration::verify() {
    const PhaseClock clock(measurement_.phases.verify_ms);
    const double start = steady_seconds();
    std::optional<DeviceError> failure = launch_and_check();
    const auto is_first_wrong = [&] {
        return failure && failure->status() == Status::wrong_result && !was_right_;
    };
    // The expected outputs may have been computed with another configuration's scalars.
    if (is_first_wrong() && supply_.renew_for_scalars(scope_)) {
        bind();
        failure = launch_and_check();
    }
    if (!failure) {
        was_right_ = true;
        return;
    }
    constexpr double cheap_seconds = 0.5;
    std::string remark = was_right_ ? "; it was right on an earlier launch" : "";
    if (is_first_wrong() && !request_.return_outputs && steady_seconds() - start < cheap_seconds)
        remark = look_for_another_answer();
    if (!remark.empty()) mark_sometimes_wrong(measurement_);
    throw DeviceError(failure->status(), failure->what() + remark);
}

std::string LoadedConfiguration::look_for_another_answer() {
    constexpr int most_launches = 64;
    const double deadline = steady_seconds() + 0.03;
    const ArgumentBytes first = workload_->read_outputs();
    for (int launch = 2; launch <= most_launches; ++launch) {
        const std::optional<DeviceError> failure = launch_and_check();
        if (!failure) return fmt::format("; it was right on launch {}", launch);
        if (failure->status() != Status::wrong_result || !workload_->outputs_resemble(first))
            return fmt::format("; it was wrong in another way on launch {}", launch);
        if (steady_seconds() > deadline) break;
    }
    return "";
}

void LoadedConfiguration::audit() {
    const double start = steady_seconds();
    const auto goes_on = request_.mode == Request::Mode::check ? check_goes_on : audit_goes_on;
    std::int64_t launches = 0;
    do {
        set_value(measurement_.extras, "audit_launches", ++launches);
        if (launches == 1) {
            verify();
            continue;
        }
        const PhaseClock clock(measurement_.phases.verify_ms);
        if (const std::optional<DeviceError> failure = launch_and_check()) {
            mark_sometimes_wrong(measurement_);
            throw DeviceError(failure->status(),
                              fmt::format("wrong on launch {} of the audit, after being right: {}", launches,
                                          failure->what()));
        }
    } while (goes_on(launches, steady_seconds() - start));
}

std::optional<DeviceError> LoadedConfiguration::launch_and_check() {
    context_.begin(Step::Activity::preparing);
    workload_->restore_all();
    if (uses_shared_memory(measurement_.resources, launches_)) context_.spoil_shared_memory();
    context_.begin(Step::Activity::running);
    first_launch_ms_ = once_->run();
    context_.begin(Step::Activity::preparing);
    workload_->settle_swaps(context_.job().kernel, scope_);
    if (!context_.job().verify.is_enabled) {
        mark_unverified(measurement_);
        return std::nullopt;
    }
    try {
        workload_->check();
    } catch (const DeviceError& error) {
        if (error.status() != Status::wrong_result && error.status() != Status::out_of_bounds) throw;
        return error;
    }
    if (!verifier_) return std::nullopt;
    const VerifierVerdict verdict =
        verifier_->judge(scope_, workload_->read_all(code_of(context_.job(), Role::verifier).stages.front()));
    if (verdict.accepts()) return std::nullopt;
    return DeviceError(Status::wrong_result, fmt::format("the verifier returned {}", verdict.code));
}

double LoadedConfiguration::time_of(Sequence& sequence, Step::Activity activity) {
    constexpr int tries = 20;
    for (int attempt = 0; attempt < tries; ++attempt) {
        context_.begin(activity);
        if (activity == Step::Activity::running && restores_each_launch())
            workload_->restore_in_place_arrays();
        if (context_.job().measure.cold_cache) context_.flush_cache();
        const std::optional<double> time = sequence.run();
        if (!time) continue;
        if (!(*time > 0) || std::isinf(*time))
            throw DeviceError(Status::wrong_result, fmt::format("it gave {} ms as its time", *time));
        return *time;
    }
    throw DeviceError(Status::launch_error, "the host was too busy to queue a launch in time");
}

bool LoadedConfiguration::restores_each_launch() const {
    return workload_->works_in_place() && !skips_restoring_ && context_.job().measure.restore != false;
}

double LoadedConfiguration::run(Sequence& sequence) {
    if (!skips_restoring_) return time_of(sequence, Step::Activity::running);
    // The values never get older than those that were tested, and the first run refills the caches.
    workload_->restore_in_place_arrays();
    time_of(sequence, Step::Activity::experimenting);
    return time_of(sequence, Step::Activity::experimenting);
}

void LoadedConfiguration::preview() {
    workload_->restore_all();
    run(*once_);
    sample();
    measurement_.time_ms = measurement_.samples_ms.front();
}

std::optional<double> LoadedConfiguration::predict_time() {
    const PhaseClock clock(measurement_.phases.benchmark_ms);
    const std::optional<PartialLaunch> part = partial_launch(launches_, context_.info().model);
    if (!part) return std::nullopt;
    workload_->restore_all();
    try {
        const auto sequence = context_.device_for(Role::kernel).prepare({part->launch}, 1);
        return part->scale * time_of(*sequence, Step::Activity::experimenting);
    } catch (const DeviceError& error) {
        if (error.status() == Status::crash) throw;
        return std::nullopt;
    }
}

bool LoadedConfiguration::can_skip_restoring() {
    const Job& job = context_.job();
    if (!request_.may_experiment || !context_.info().is_gpu || job.measure.restore ||
        job.measure.cold_cache || !updates_only_floats(job, *workload_))
        return false;
    const PhaseClock clock(measurement_.phases.benchmark_ms);
    const unsigned repeats = launches_per_sample(run(*once_), launches_.size());
    if (repeats == 1) return false;
    Device& device = context_.device_for(Role::kernel);
    const auto time_launch = [&] { return time_of(*once_, Step::Activity::experimenting); };
    try {
        batch_ = device.prepare(launches_, repeats);
        const auto age = [&] {
            time_of(*batch_, Step::Activity::experimenting);
            time_of(*batch_, Step::Activity::experimenting);
            time_launch();  // An odd number in all, for a kernel that undoes its own work.
        };
        const bool ignores_values = time_ignores_values(job, *workload_, device, age, time_launch);
        workload_->check_guards();
        return ignores_values;
    } catch (const DeviceError& error) {
        if (error.status() == Status::crash) throw;
        workload_->restore_all();
        return false;
    }
}

void LoadedConfiguration::skip_restoring() {
    skips_restoring_ = true;
    calibrated_ = true;
    set_value(measurement_.extras, "restored", false);
}

void LoadedConfiguration::sample() {
    const PhaseClock clock(measurement_.phases.benchmark_ms);
    if (calibrated_) {
        measurement_.samples_ms.push_back(static_cast<float>(run(batch_ ? *batch_ : *once_)));
        return;
    }
    calibrated_ = true;
    Device& device = context_.device_for(Role::kernel);
    const bool cold = context_.job().measure.cold_cache;
    // In a launch this long, a cold instruction cache is lost in the noise: the verified one is a fair
    // sample.
    constexpr double long_ms = 2;
    const bool reuse = device.first_launch_counts() && !cold && request_.mode == Request::Mode::time &&
                       first_launch_ms_.value_or(0) > long_ms;
    double time = reuse ? first_launch_ms_.value_or(0) : run(*once_);
    // Launches in a row leave no moment to flush the cache or to restore an array.
    const unsigned repeats = cold || restores_each_launch() ? 1 : launches_per_sample(time, launches_.size());
    batch_.reset();
    if (repeats > 1) {
        batch_ = device.prepare(launches_, repeats);
        run(*batch_);
        time = run(*batch_);
    }
    measurement_.samples_ms.push_back(static_cast<float>(time));
}

void LoadedConfiguration::measure_error() {
    const PhaseClock clock(measurement_.phases.verify_ms);
    ErrorNorm norm;
    for (std::size_t k = 0; k < context_.job().arguments.size(); ++k) {
        GuardedArray* array = workload_->array(k);
        if (array == nullptr || array->expectation() == nullptr) continue;
        array->expectation()->add_error(array->read(), norm);
        measurement_.error = norm.value();
    }
}

void LoadedConfiguration::measure_energy(const Nvml& sensors) {
    const PhaseClock clock(measurement_.phases.benchmark_ms);
    // Long bursts keep the gaps between them from lowering the mean power.
    constexpr double burst_ms = 20;
    const double most = std::max(1.0, 2000.0 / static_cast<double>(launches_.size()));
    const bool alone = (workload_->works_in_place() && context_.job().measure.restore != false) ||
                       context_.job().measure.cold_cache;
    skips_restoring_ = false;
    const auto repeats =
        static_cast<unsigned>(alone ? 1 : std::clamp(burst_ms / measurement_.time_ms, 1.0, most));
    const auto burst = context_.device_for(Role::kernel).prepare(launches_, repeats);
    const auto watts = measure_power([&] { return sensors.energy_joules(); }, [&] { run(*burst); },
                                     context_.job().measure.energy_seconds);
    measurement_.power_w = watts.value_or(not_measured);
    measurement_.energy_j = measurement_.power_w * measurement_.time_ms / 1e3;
}

std::string LoadedConfiguration::identity(const Binary& binary) const {
    Hasher hash;
    hash.add(binary.image);
    for (const Launch& launch : launches_) {
        hash.add(launch.entry < binary.entries.size() ? binary.entries[launch.entry] : "");
        for (std::size_t axis = 0; axis < launch.grid.size(); ++axis)
            hash.add(fmt::format("{} {} {}", launch.grid[axis], launch.block[axis], launch.shared_bytes));
        for (const std::size_t blocks : launch.cluster) hash.add(std::to_string(blocks));
        hash.add(std::to_string(launch.carveout));
        for (const LaunchArgument& argument : launch.arguments) {
            hash.add(argument.bytes).add(std::to_string(argument.local_bytes));
            if (argument.tensor_map) hash.add(layout_text(*argument.tensor_map));
        }
    }
    for (const Argument& argument : context_.job().arguments) {
        if (has_buffer(argument)) hash.add(contents_key(context_.job(), argument, scope_));
    }
    return hash.digest().substr(0, 16);
}

std::vector<SavedOutput> LoadedConfiguration::outputs() const {
    std::vector<SavedOutput> saved;
    ArgumentBytes contents = workload_->read_outputs();
    for (std::size_t k = 0; k < contents.size(); ++k) {
        const Argument& argument = context_.job().arguments[k];
        if (argument.is_output())
            saved.push_back(
                {argument.name, as_npy_array(workload_->array(k)->form(), std::move(contents[k]))});
    }
    return saved;
}

}  // namespace tutti::detail
