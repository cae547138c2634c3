#include "backends/cuda/cuda_counters.h"

#include "backends/cuda/cuda_driver.h"

#if __has_include(<cupti_range_profiler.h>)

#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "backends/cuda/toolkit_folders.h"

namespace tutti::detail::cuda {
namespace {

enum class Reading : std::uint8_t {
    count,
    percentage,
    busy_time,  ///< The count over the unit's highest rate, which leaves out the idle time around a launch.
};

struct CounterSource {
    const char* extra;
    const char* metric;
    Reading reading;
};

/// These take three passes on an H100. What a chip lacks is left out; newer ones have renamed the first two.
constexpr CounterSource counter_sources[] = {
    {"dram_read_bytes", "dram__bytes_read.sum", Reading::count},
    {"dram_write_bytes", "dram__bytes_write.sum", Reading::count},
    {"dram_read_bytes", "dram__bytes_op_read.sum", Reading::count},
    {"dram_write_bytes", "dram__bytes_op_write.sum", Reading::count},
    {"achieved_occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active", Reading::percentage},
    {"l1_hit_rate", "l1tex__t_sector_hit_rate.pct", Reading::percentage},
    {"l2_hit_rate", "lts__t_sector_hit_rate.pct", Reading::percentage},
    {"bank_conflicts", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", Reading::count},
    {"instructions", "sm__inst_executed.sum", Reading::count},
    {"fp32_operations", "sm__thread_inst_executed_pipe_fma_pred_on.sum", Reading::count},
    {"fp64_operations", "sm__thread_inst_executed_pipe_fp64_pred_on.sum", Reading::count},
    {"fp32_busy_ms", "sm__inst_executed_pipe_fma.sum", Reading::busy_time},
    {"fp64_busy_ms", "sm__inst_executed_pipe_fp64.sum", Reading::busy_time},
    {"tensor_busy_ms", "sm__pipe_tensor_cycles_active.sum", Reading::busy_time},
    {"special_busy_ms", "sm__inst_executed_pipe_xu.sum", Reading::busy_time},
    {"integer_busy_ms", "sm__inst_executed_pipe_alu.sum", Reading::busy_time},
    {"l1_busy_ms", "l1tex__data_pipe_lsu_wavefronts.sum", Reading::busy_time},
    {"l2_busy_ms", "lts__t_sectors.sum", Reading::busy_time},
    {"issue_busy_ms", "sm__inst_executed.sum", Reading::busy_time}};

SharedLibrary load_cupti() {
    const std::string file = fmt::format("libcupti.so.{}", CUDA_VERSION / 1000);
    std::vector<std::string> paths{file, TUTTI_CUDA_LIBRARY_DIR "/" + file};
    for (const std::string& folder : toolkit_folders()) {
        paths.push_back(fmt::format("{}/lib64/{}", folder, file));
        paths.push_back(fmt::format("{}/extras/CUPTI/lib64/{}", folder, file));
    }
    if (const char* told = std::getenv("TUTTI_CUPTI"); told != nullptr && *told != '\0') paths = {told};
    std::string first_failure;
    for (const std::filesystem::path path : paths) {
        try {
            // CUPTI opens this by name, which only works from outside the loader's path if it is loaded.
            const std::filesystem::path evaluator = path.parent_path() / "libnvperf_host.so";
            if (path.has_parent_path() && exists(evaluator)) const SharedLibrary loaded(evaluator);
            return SharedLibrary(path);
        } catch (const std::runtime_error& error) {
            if (first_failure.empty()) first_failure = error.what();
        }
    }
    throw NoCounters(fmt::format(
        "CUPTI is missing ({}); load the CUDA Toolkit, or name its {} in TUTTI_CUPTI", first_failure, file));
}

std::string refusal_text(CUptiResult result) {
    switch (result) {
        case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
        case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
            return "this site lets only administrators read them; ask for the nvidia kernel module's option "
                   "NVreg_RestrictProfilingToAdminUsers=0, or in a container for the capability SYS_ADMIN";
        case CUPTI_ERROR_HARDWARE_BUSY:
            return "another program holds them; end other profilers, or ask the site for `dcgmi profile "
                   "--pause`";
        default:
            return "CUPTI cannot read them here; if ncu cannot either, ask the site whether a sandbox, a "
                   "virtual GPU or a monitor such as DCGM is in the way";
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define TUTTI_CUPTI(function, parameters) \
    call(#function, library_.find<decltype(function)>(#function), parameters)
#define TUTTI_PARAMETERS(type, name) \
    type name { .structSize = type##_STRUCT_SIZE }
// NOLINTEND(bugprone-macro-parentheses)

/// CUPTI is never shut down: like the driver, it lasts as long as the device process.
class CuptiCounters final : public Counters {
public:
    CuptiCounters() {
        TUTTI_PARAMETERS(CUpti_Profiler_Initialize_Params, start);
        TUTTI_CUPTI(cuptiProfilerInitialize, start);
        CUdevice device = 0;
        check(driver().cuCtxGetDevice(&device), "finding the device");
        TUTTI_PARAMETERS(CUpti_Device_GetChipName_Params, chip);
        chip.deviceIndex = device;
        TUTTI_CUPTI(cuptiDeviceGetChipName, chip);
        TUTTI_PARAMETERS(CUpti_Profiler_Host_Initialize_Params, host);
        host.profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER;
        host.pChipName = chip.pChipName;
        TUTTI_CUPTI(cuptiProfilerHostInitialize, host);
        host_ = host.pHostObject;
        choose_metrics();
        plan_passes();
    }

    NamedValues count(const std::function<void()>& before, const std::function<void()>& work) override {
        if (!session_) session_ = open_session();
        configure(session_.get(), data_);
        constexpr int most_passes = 32;
        for (int pass = 1; !run_pass(session_.get(), before, work); ++pass) {
            if (pass == most_passes) throw NoCounters("CUPTI asked for ever more passes");
        }
        TUTTI_PARAMETERS(CUpti_RangeProfiler_DecodeData_Params, decoding);
        decoding.pRangeProfilerObject = session_.get();
        TUTTI_CUPTI(cuptiRangeProfilerDecodeData, decoding);
        return evaluate(data_);
    }

    void turn_off() override { session_.reset(); }

private:
    using Session = std::shared_ptr<CUpti_RangeProfiler_Object>;

    template <class Parameters>
    static void call(const char* name, CUptiResult (*function)(Parameters*), Parameters& parameters) {
        if (function == nullptr)
            throw NoCounters(fmt::format("this CUPTI lacks {}; use that of CUDA 12.6 or later", name));
        if (const CUptiResult result = function(&parameters); result != CUPTI_SUCCESS) {
            throw NoCounters(
                fmt::format("{} ({} gave error {})", refusal_text(result), name, static_cast<int>(result)));
        }
    }

    /// One name that the chip lacks would spoil the whole plan.
    void choose_metrics() {
        std::set<std::string_view> known;
        for (const CUpti_MetricType type : {CUPTI_METRIC_TYPE_COUNTER, CUPTI_METRIC_TYPE_RATIO}) {
            TUTTI_PARAMETERS(CUpti_Profiler_Host_GetBaseMetrics_Params, listing);
            listing.pHostObject = host_;
            listing.metricType = type;
            TUTTI_CUPTI(cuptiProfilerHostGetBaseMetrics, listing);
            for (const CounterSource& source : counter_sources) {
                const std::string_view metric = source.metric;
                const char** end = listing.ppMetricNames + listing.numMetrics;
                if (std::find(listing.ppMetricNames, end, metric.substr(0, metric.find('.'))) != end)
                    known.insert(metric);
            }
        }
        for (const CounterSource& source : counter_sources) {
            if (!known.contains(source.metric)) continue;
            sources_.push_back(source);
            metrics_.emplace(source.metric);
            if (source.reading == Reading::busy_time) metrics_.insert(rate_of(source));
        }
        for (const std::string& metric : metrics_) names_.push_back(metric.c_str());
    }

    static std::string rate_of(const CounterSource& source) {
        return std::string(source.metric) + ".peak_sustained_elapsed.per_second";
    }

    void plan_passes() {
        TUTTI_PARAMETERS(CUpti_Profiler_Host_ConfigAddMetrics_Params, wanted);
        wanted.pHostObject = host_;
        wanted.ppMetricNames = names_.data();
        wanted.numMetrics = names_.size();
        TUTTI_CUPTI(cuptiProfilerHostConfigAddMetrics, wanted);
        TUTTI_PARAMETERS(CUpti_Profiler_Host_GetConfigImageSize_Params, size);
        size.pHostObject = host_;
        TUTTI_CUPTI(cuptiProfilerHostGetConfigImageSize, size);
        plan_.resize(size.configImageSize);
        TUTTI_PARAMETERS(CUpti_Profiler_Host_GetConfigImage_Params, image);
        image.pHostObject = host_;
        image.configImageSize = plan_.size();
        image.pConfigImage = plan_.data();
        TUTTI_CUPTI(cuptiProfilerHostGetConfigImage, image);
    }

    Session open_session() const {
        TUTTI_PARAMETERS(CUpti_RangeProfiler_Enable_Params, opening);
        check(driver().cuCtxGetCurrent(&opening.ctx), "finding the context");
        TUTTI_CUPTI(cuptiRangeProfilerEnable, opening);
        const auto disable =
            library_.require<decltype(cuptiRangeProfilerDisable)>("cuptiRangeProfilerDisable");
        return {opening.pRangeProfilerObject, [disable](CUpti_RangeProfiler_Object* session) {
                    TUTTI_PARAMETERS(CUpti_RangeProfiler_Disable_Params, closing);
                    closing.pRangeProfilerObject = session;
                    // Nothing may be timed beside counters that are still on. The worker starts a new
                    // process.
                    if (disable(&closing) != CUPTI_SUCCESS) std::abort();
                }};
    }

    void configure(CUpti_RangeProfiler_Object* session, std::vector<std::uint8_t>& data) {
        TUTTI_PARAMETERS(CUpti_RangeProfiler_GetCounterDataSize_Params, size);
        size.pRangeProfilerObject = session;
        size.pMetricNames = names_.data();
        size.numMetrics = names_.size();
        size.maxNumOfRanges = size.maxNumRangeTreeNodes = 1;
        TUTTI_CUPTI(cuptiRangeProfilerGetCounterDataSize, size);
        data.resize(size.counterDataSize);
        TUTTI_PARAMETERS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, image);
        image.pRangeProfilerObject = session;
        image.counterDataSize = data.size();
        image.pCounterData = data.data();
        TUTTI_CUPTI(cuptiRangeProfilerCounterDataImageInitialize, image);
        TUTTI_PARAMETERS(CUpti_RangeProfiler_SetConfig_Params, settings);
        settings.pRangeProfilerObject = session;
        settings.configSize = plan_.size();
        settings.pConfig = plan_.data();
        settings.counterDataImageSize = data.size();
        settings.pCounterDataImage = data.data();
        // One range around all stages, which tutti repeats itself: CUPTI would copy all memory to do that.
        settings.range = CUPTI_UserRange;
        settings.replayMode = CUPTI_UserReplay;
        settings.maxRangesPerPass = 1;
        settings.numNestingLevels = settings.minNestingLevel = settings.targetNestingLevel = 1;
        TUTTI_CUPTI(cuptiRangeProfilerSetConfig, settings);
    }

    /// True after the last.
    bool run_pass(CUpti_RangeProfiler_Object* session, const std::function<void()>& before,
                  const std::function<void()>& work) const {
        TUTTI_PARAMETERS(CUpti_RangeProfiler_Start_Params, start);
        TUTTI_PARAMETERS(CUpti_RangeProfiler_PushRange_Params, push);
        TUTTI_PARAMETERS(CUpti_RangeProfiler_PopRange_Params, pop);
        TUTTI_PARAMETERS(CUpti_RangeProfiler_Stop_Params, stop);
        start.pRangeProfilerObject = push.pRangeProfilerObject = session;
        pop.pRangeProfilerObject = stop.pRangeProfilerObject = session;
        push.pRangeName = "tutti";
        before();
        TUTTI_CUPTI(cuptiRangeProfilerStart, start);
        TUTTI_CUPTI(cuptiRangeProfilerPushRange, push);
        work();
        TUTTI_CUPTI(cuptiRangeProfilerPopRange, pop);
        TUTTI_CUPTI(cuptiRangeProfilerStop, stop);
        return stop.isAllPassSubmitted != 0;
    }

    NamedValues evaluate(const std::vector<std::uint8_t>& data) {
        std::vector<double> values(names_.size());
        TUTTI_PARAMETERS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, evaluation);
        evaluation.pHostObject = host_;
        evaluation.pCounterDataImage = data.data();
        evaluation.counterDataImageSize = data.size();
        evaluation.ppMetricNames = names_.data();
        evaluation.numMetrics = names_.size();
        evaluation.pMetricValues = values.data();
        TUTTI_CUPTI(cuptiProfilerHostEvaluateToGpuValues, evaluation);
        const auto value_of = [&](const std::string& metric) {
            return values[std::distance(metrics_.begin(), metrics_.find(metric))];
        };
        NamedValues extras;
        for (const CounterSource& source : sources_) {
            double value = value_of(source.metric);
            // The hits and the accesses of a cache may be counted in different passes.
            if (source.reading == Reading::percentage) value = std::min(value / 100, 1.0);
            if (source.reading == Reading::busy_time) value *= 1e3 / value_of(rate_of(source));
            if (std::isfinite(value)) set_value(extras, source.extra, value);
        }
        return extras;
    }

    SharedLibrary library_ = load_cupti();
    CUpti_Profiler_Host_Object* host_ = nullptr;
    std::vector<CounterSource> sources_;
    std::set<std::string> metrics_;
    std::vector<const char*> names_;  ///< The same, as CUPTI takes them.
    std::vector<std::uint8_t> plan_;
    std::vector<std::uint8_t> data_;  ///< Outlives the session, which writes to it.
    Session session_;
};

#undef TUTTI_CUPTI
#undef TUTTI_PARAMETERS

}  // namespace

std::unique_ptr<Counters> open_counters() { return std::make_unique<CuptiCounters>(); }

}  // namespace tutti::detail::cuda

#else

std::unique_ptr<tutti::detail::cuda::Counters> tutti::detail::cuda::open_counters() {
    throw NoCounters(
        "this tutti was built without CUPTI's headers; build it with those of CUDA 12.6 or later");
}

#endif
