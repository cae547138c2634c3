// Stands in for both libcuda.so.1 and CUPTI: a card that runs nothing, but gives times and counts.
// It moves 1,000 GB/s and computes 10,000 GFLOP/s, and the job's kernel takes 0.5 ms + 64 ms / its block's
// size, or twice that while the counters are on. STAND_IN_COUNTERS is "forbidden" or "crash" to make those
// fail.

#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <map>

namespace {

constexpr int registers = 64;
double captured_ms = 0;
double elapsed_ms = 0;
bool is_counting = false;
int passes = 0;
unsigned last_block = 0;

bool counters_are(const std::string& state) {
    const char* told = std::getenv("STAND_IN_COUNTERS");
    return told != nullptr && told == state;
}

int launch(const CUlaunchConfig* config, const char* function, void** arguments) {
    const std::string name = function;
    const double threads = 1.0 * config->gridDimX * config->blockDimX;
    if (name == "tutti_read" || name == "tutti_copy") {
        captured_ms += threads * (name == "tutti_read" ? 64 : 128) / 1e9;
    } else if (name == "tutti_fp32" || name == "tutti_fp64") {
        captured_ms +=
            threads * 64 * *static_cast<unsigned*>(arguments[1]) / (name == "tutti_fp32" ? 1e10 : 5e9);
    } else if (name.find("tutti_") != 0) {
        last_block = config->blockDimX;
        captured_ms += (0.5 + 64.0 / last_block) * (is_counting ? 2 : 1);
    } else {
        captured_ms += 0.001;
    }
    return 0;
}

int device_attribute(int* value, CUdevice_attribute which) {
    const std::map<int, int> known{{CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
                                   {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
                                   {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 4},
                                   {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
                                   {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 16},
                                   {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
                                   {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536}};
    *value = known.count(which) > 0 ? known.at(which) : 1024;
    return 0;
}

int function_attribute(int* value, CUfunction_attribute which) {
    *value = which == CU_FUNC_ATTRIBUTE_NUM_REGS                ? registers
             : which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024
                                                                : 0;
    return 0;
}

template <class Function>
void* address_of(Function function) {
    return reinterpret_cast<void*>(+function);
}

const std::map<std::string, void*> driver{
    {"cuDriverGetVersion", address_of([](int* version) { return *version = CUDA_VERSION, 0; })},
    {"cuDeviceGetCount", address_of([](int* count) { return *count = 1, 0; })},
    {"cuDeviceGetName", address_of([](char* name) { return std::strcpy(name, "Counted card"), 0; })},
    {"cuDeviceTotalMem", address_of([](std::size_t* bytes) { return *bytes = std::size_t{1} << 34, 0; })},
    {"cuDeviceGetAttribute", address_of(device_attribute)},
    {"cuFuncGetAttribute", address_of(function_attribute)},
    {"cuFuncGetParamInfo", nullptr},
    {"cuMemHostAlloc",
     address_of([](void** memory, std::size_t bytes) { return *memory = std::malloc(bytes), 0; })},
    {"cuModuleGetFunction",
     address_of([](char** function, void*, char* name) { return *function = strdup(name), 0; })},
    {"cuOccupancyMaxActiveBlocksPerMultiprocessor", address_of([](int* blocks, void*, int threads) {
         return *blocks = std::min(16, 65536 / registers / threads), 0;
     })},
    {"cuLaunchKernelEx", address_of(launch)},
    {"cuStreamBeginCapture", address_of([] { return captured_ms = 0, 0; })},
    {"cuGraphInstantiateWithFlags",
     address_of([](double** graph) { return *graph = new double(captured_ms), 0; })},
    {"cuGraphLaunch", address_of([](double* graph) { return elapsed_ms = *graph, 0; })},
    {"cuEventElapsedTime",
     address_of([](float* span) { return *span = static_cast<float>(elapsed_ms), 0; })}};

double count_of(const std::string& metric) {
    const std::map<std::string, double> known{{"dram__bytes_read.sum", 6e8},
                                              {"sm__inst_executed.sum", 64e6 / last_block},
                                              {"sm__thread_inst_executed_pipe_fma_pred_on.sum", 3e8},
                                              {"lts__t_sector_hit_rate.pct", 25}};
    if (metric.find("per_second") != std::string::npos) return 1e9;
    return known.count(metric) > 0 ? known.at(metric) : 0;
}

const char* base_metrics[] = {"dram__bytes_read", "dram__bytes_write", "sm__inst_executed",
                              "lts__t_sector_hit_rate", "sm__thread_inst_executed_pipe_fma_pred_on"};

}  // namespace

#undef cuGetProcAddress
extern "C" int cuGetProcAddress(const char* name, void** address) {
    *address = driver.count(name) > 0 ? driver.at(name) : address_of([] { return 0; });
    return 0;
}

#define CUPTI_CALL(name, type, body)                        \
    CUptiResult cupti##name(CUpti_##type##_Params* given) { \
        body;                                               \
        return CUPTI_SUCCESS;                               \
    }

CUPTI_CALL(ProfilerInitialize, Profiler_Initialize,
           if (counters_are("forbidden")) return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
CUPTI_CALL(DeviceGetChipName, Device_GetChipName, given->pChipName = "GH100")
CUPTI_CALL(ProfilerHostInitialize, Profiler_Host_Initialize, )
CUPTI_CALL(ProfilerHostGetBaseMetrics, Profiler_Host_GetBaseMetrics, given->ppMetricNames = base_metrics;
           given->numMetrics = std::size(base_metrics))
CUPTI_CALL(ProfilerHostConfigAddMetrics, Profiler_Host_ConfigAddMetrics, )
CUPTI_CALL(ProfilerHostGetConfigImageSize, Profiler_Host_GetConfigImageSize, )
CUPTI_CALL(ProfilerHostGetConfigImage, Profiler_Host_GetConfigImage, )
CUPTI_CALL(RangeProfilerEnable, RangeProfiler_Enable, is_counting = true; passes = 0)
CUPTI_CALL(RangeProfilerDisable, RangeProfiler_Disable, is_counting = false)
CUPTI_CALL(RangeProfilerGetCounterDataSize, RangeProfiler_GetCounterDataSize, )
CUPTI_CALL(RangeProfilerCounterDataImageInitialize, RangeProfiler_CounterDataImage_Initialize, )
CUPTI_CALL(RangeProfilerSetConfig, RangeProfiler_SetConfig, )
CUPTI_CALL(RangeProfilerStart, RangeProfiler_Start, if (counters_are("crash")) std::abort())
CUPTI_CALL(RangeProfilerPushRange, RangeProfiler_PushRange, last_block = 0)
CUPTI_CALL(RangeProfilerPopRange, RangeProfiler_PopRange, )
CUPTI_CALL(RangeProfilerStop, RangeProfiler_Stop, given->isAllPassSubmitted = ++passes == 3)
CUPTI_CALL(RangeProfilerDecodeData, RangeProfiler_DecodeData, if (passes != 3) return CUPTI_ERROR_NOT_READY)
CUPTI_CALL(ProfilerHostEvaluateToGpuValues, Profiler_Host_EvaluateToGpuValues,
           std::transform(given->ppMetricNames, given->ppMetricNames + given->numMetrics,
                          given->pMetricValues, count_of))
