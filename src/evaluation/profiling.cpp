#include "evaluation/profiling.h"

#include <algorithm>

#include "core/clock.h"
#include "core/profile.h"
#include "evaluation/launch_plan.h"

namespace tutti::detail {
namespace {

/// One to warm the caches, and the passes that the counters take.
constexpr unsigned launches_to_count = 4;

std::int64_t array_bytes(const Job& job, const Workload& workload) {
    std::size_t bytes = 0;
    for (std::size_t k = 0; k < job.arguments.size(); ++k) {
        const GuardedArray* array = workload.array(k);
        if (array == nullptr || job.arguments[k].access == Access::scratch) continue;
        bytes += array->form().bytes() * (array->is_updated_in_place() ? 2 : 1);
    }
    return static_cast<std::int64_t>(bytes);
}

std::size_t threads_of(const Launch& launch) {
    std::size_t threads = 1;
    for (std::size_t axis = 0; axis < launch.grid.size(); ++axis)
        threads *= launch.grid[axis] * launch.block[axis];
    return threads;
}

/// With the caches as a timed launch finds them.
NamedValues count_launches(DeviceContext& context, const Workload& workload,
                           const std::vector<Launch>& launches) {
    Device& device = context.device_for(Role::kernel);
    const MeasureSettings& measure = context.job().measure;
    // The first count also loads the profiler.
    context.begin_within(measure.compile_timeout + launches_to_count * measure.run_timeout,
                         Step::Activity::running);
    workload.restore_all();
    return device.count(launches, [&] {
        workload.restore_in_place_arrays();
        if (measure.cold_cache) context.flush_cache();
    });
}

}  // namespace

Outcome profile(DeviceContext& context, WorkloadSupply& supply, const Request& request) {
    const double start = steady_seconds();
    const Job& job = context.job();
    Device& device = context.device_for(Role::kernel);
    Outcome outcome{std::vector<Measurement>(request.configurations.size())};
    std::string lack;
    bool can_count = device.has_counters();
    for (std::size_t k = 0; k < request.configurations.size(); ++k) {
        // Most of the cost is in starting CUPTI, after which the baseline is cheap.
        const double spent = k <= 1 ? 0 : steady_seconds() - start;
        const bool has_time =
            spent + launches_to_count * request.times_ms.at(k) / 1e3 < request.profile_seconds;
        if (can_count && !has_time)
            lack =
                "Some hardware counters were left out to save time: tune again with --profile finalists to "
                "add them";
        // Arrays of another size would have to be filled again.
        if (k > 0 && !has_time && sizes_vary(job)) continue;

        const CompiledConfiguration& configuration = request.configurations[k];
        const Scope scope =
            configuration_scope(request.constants, context.info().model, configuration.values);
        context.begin(Step::Activity::preparing);
        const Workload workload = supply.workload_for(request, configuration, scope);
        context.begin(Step::Activity::loading);
        const std::unique_ptr<Module> module = device.load(configuration.binary);
        const std::vector<Launch> launches = workload.bind(job.kernel, scope, *module);
        NamedValues& extras = outcome.measurements[k].extras;
        if (!launches.empty()) extras = device.occupancy(*std::ranges::max_element(launches, {}, threads_of));
        extras.emplace_back(array_bytes_extra, array_bytes(job, workload));
        if (!can_count || !has_time) continue;
        try {
            const NamedValues counts = count_launches(context, workload, launches);
            extras.insert(extras.end(), counts.begin(), counts.end());
        } catch (const NoCounters& refusal) {
            lack = std::string("There are no hardware counters: ") + refusal.what();
            can_count = false;
        }
    }
    device.stop_counting();
    const bool has_doubles = std::ranges::count(job.arguments, ElementType::float64, &Argument::type) > 0;
    outcome.notes = {{counters_note, lack}, {doubles_note, has_doubles}};
    return outcome;
}

}  // namespace tutti::detail
