// Stands in for libamdhip64, and runs kernels on the host. Launches wait in a queue until something needs
// them.
//   STAND_IN_CARDS  "NAME TARGET ADDRESS" for each card; by default one gfx90a
//   STAND_IN_FAULT  "CALL ERROR": that call always fails so. With "frozen_clock 1", all takes 200 ms
//   STAND_IN_LOG    a file that gets the address of each card on which a module is loaded

#include "stand_ins/hip_on_cpu.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <functional>
#include <sstream>
#include <utility>

#include "backends/hip/hip_api.h"
#include "core/clock.h"
#include "core/files.h"

namespace {

using namespace tutti::detail;
using Work = std::vector<std::function<int()>>;

constexpr int invalid_value = 1;
constexpr int not_found = 500;
constexpr std::size_t card_bytes = std::size_t{4} << 30;
constexpr unsigned shared_bytes = 64 << 10;

struct Card {
    std::string name, target, address;
};

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

/// As in ROCm, the list ends at its first entry that names no card.
std::vector<Card> narrowed(const std::vector<Card>& all, const std::string& list) {
    if (list.empty()) return all;
    std::vector<Card> chosen;
    std::istringstream entries(list);
    for (std::string entry; std::getline(entries, entry, ',') && std::stoul(entry) < all.size();)
        chosen.push_back(all[std::stoul(entry)]);
    return chosen;
}

std::vector<Card> visible_cards() {
    std::vector<Card> all;
    std::istringstream words(variable("STAND_IN_CARDS"));
    for (Card card; words >> card.name >> card.target >> card.address;) all.push_back(card);
    if (all.empty()) all = {{"Stand-in", "gfx90a:sramecc+:xnack-", "0000:c1:00.0"}};
    const std::string own = variable("HIP_VISIBLE_DEVICES");
    return narrowed(narrowed(all, variable("ROCR_VISIBLE_DEVICES")),
                    own.empty() ? variable("CUDA_VISIBLE_DEVICES") : own);
}

int injected(const std::string& call) {
    const std::string fault = variable("STAND_IN_FAULT");
    return fault.starts_with(call + " ") ? std::stoi(fault.substr(call.size())) : 0;
}

int current_card = 0;
Work queued;
Work* capture = nullptr;

int enqueue(std::function<int()> step) {
    (capture != nullptr ? *capture : queued).push_back(std::move(step));
    return 0;
}

int finish() {
    int first_error = 0;
    for (const auto& step : std::exchange(queued, {})) {
        const int error = step();
        if (first_error == 0) first_error = error;
    }
    return first_error;
}

int copy_bytes(void* to, const void* from, std::size_t bytes) {
    const int error = finish();
    std::memcpy(to, from, bytes);
    return error;
}

template <class Object>
int destroy(Object* object) {
    const int error = finish();
    delete object;
    return error;
}

struct LoadedModule {
    TemporaryFolder folder;
    std::unique_ptr<void, int (*)(void*)> library{nullptr, ::dlclose};
};

}  // namespace

STAND_IN int hipGetDeviceCount(int* count) {
    give(count, visible_cards().size());
    return *count == 0 ? hip::no_device : injected(__func__);
}
STAND_IN int hipRuntimeGetVersion(int* version) { return give(version, 60342134); }
STAND_IN const char* hipGetErrorName(int /*error*/) { return "hipErrorOfTheStandIn"; }
STAND_IN const char* hipGetErrorString(int /*error*/) { return "an injected fault"; }
STAND_IN int hipGetDevice(int* device) { return give(device, current_card); }
STAND_IN int hipStreamGetDevice(void* /*stream*/, int* device) { return give(device, current_card); }
STAND_IN int hipSetDevice(int device) { return give(&current_card, device); }
STAND_IN int hipDeviceTotalMem(std::size_t* bytes, int /*device*/) { return give(bytes, card_bytes); }

STAND_IN int hipDeviceGetName(char* name, int size, int device) {
    std::strncpy(name, visible_cards().at(device).name.c_str(), size);
    return 0;
}

STAND_IN int hipDeviceGetPCIBusId(char* address, int size, int device) {
    std::strncpy(address, visible_cards().at(device).address.c_str(), size);
    return 0;
}

STAND_IN int hipGetDevicePropertiesR0600(hip::Properties* properties, int device) {
    std::ranges::copy(visible_cards().at(device).target, properties->target.begin());
    return 0;
}

STAND_IN int hipDeviceGetAttribute(int* value, hip::Attribute which, int device) {
    using enum hip::Attribute;
    if (which == warp_size)
        return give(value, visible_cards().at(device).target.starts_with("gfx9") ? 64 : 32);
    if (which == multiprocessors) return give(value, 2);
    const bool counts_threads = which == max_threads_per_block || which == max_block_x ||
                                which == max_block_y || which == max_block_z;
    return give(value, counts_threads ? 1024 : shared_bytes);
}

STAND_IN int hipMalloc(void** memory, std::size_t bytes) {
    return bytes > card_bytes || ::posix_memalign(memory, 256, bytes) != 0 ? gpu::out_of_memory : 0;
}

STAND_IN int hipFree(void* memory) {
    const int error = finish();
    std::free(memory);
    return error;
}

STAND_IN int hipHostMalloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
    return hipMalloc(memory, bytes);
}
STAND_IN int hipHostFree(void* memory) { return hipFree(memory); }
STAND_IN int hipMemcpyHtoDAsync(void* to, void* from, std::size_t bytes, void* /*stream*/) {
    return copy_bytes(to, from, bytes);
}
STAND_IN int hipMemcpyDtoHAsync(void* to, void* from, std::size_t bytes, void* /*stream*/) {
    return copy_bytes(to, from, bytes);
}

STAND_IN int hipMemcpyDtoDAsync(void* to, void* from, std::size_t bytes, void* /*stream*/) {
    return enqueue([=] {
        std::memcpy(to, from, bytes);
        return 0;
    });
}

STAND_IN int hipModuleLoadData(LoadedModule** module, const char* image) {
    if (const int error = injected(__func__)) return error;
    std::ofstream(variable("STAND_IN_LOG"), std::ios::app) << visible_cards().at(current_card).address + "\n";
    Elf64_Ehdr header{};
    std::memcpy(&header, image, sizeof header);
    *module = new LoadedModule;
    const std::string path = (*module)->folder.path() + "/module.so";
    write_file(path, {image, header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize});
    (*module)->library.reset(::dlopen(path.c_str(), RTLD_NOW));
    return (*module)->library ? 0 : invalid_value;
}

STAND_IN int hipModuleUnload(LoadedModule* module) { return destroy(module); }

STAND_IN int hipModuleGetFunction(void** function, LoadedModule* module, const char* name) {
    *function = ::dlsym(module->library.get(), name);
    return *function != nullptr ? 0 : not_found;
}

STAND_IN int hipModuleGetGlobal(void** address, std::size_t* bytes, LoadedModule* module, const char* name) {
    if (const int error = hipModuleGetFunction(address, module, name)) return error;
    Dl_info place{};
    void* symbol = nullptr;
    if (::dladdr1(*address, &place, &symbol, RTLD_DL_SYMENT) == 0) return not_found;
    return give(bytes, static_cast<Elf64_Sym*>(symbol)->st_size);
}

STAND_IN int hipFuncGetAttribute(int* value, gpu::FunctionAttribute which, void* /*function*/) {
    return give(value, which == gpu::most_threads ? 1024 : 0);
}

STAND_IN int hipModuleLaunchKernel(const StandInEntry* entry, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                                   unsigned shared, void* /*stream*/, char** given, void** /*extra*/) {
    if (shared > shared_bytes) return invalid_value;
    std::vector<std::vector<char>> values(entry->count);
    for (unsigned k = 0; k < entry->count; ++k) values[k].assign(given[k], given[k] + entry->sizes.at(k));
    return enqueue([=]() mutable {
        std::vector<void*> addresses(values.size());
        std::ranges::transform(values, addresses.begin(),
                               [](std::vector<char>& value) { return value.data(); });
        return entry->launch(std::array{grid_x, grid_y, grid_z}.data(),
                             std::array{block_x, block_y, block_z}.data(), addresses.data());
    });
}

STAND_IN int hipStreamCreateWithFlags(void** stream, unsigned /*flags*/) { return give(stream, &queued); }
STAND_IN int hipStreamDestroy(void* /*stream*/) { return finish(); }
STAND_IN int hipStreamSynchronize(void* /*stream*/) { return finish(); }
STAND_IN int hipDeviceSynchronize() { return finish(); }
STAND_IN int hipThreadExchangeStreamCaptureMode(int* /*mode*/) { return 0; }
STAND_IN int hipStreamBeginCapture(void* /*stream*/, int /*mode*/) { return give(&capture, new Work); }
STAND_IN int hipStreamEndCapture(void* /*stream*/, Work** graph) {
    return give(graph, std::exchange(capture, nullptr));
}
STAND_IN int hipGraphInstantiateWithFlags(Work** copy, Work* graph, unsigned long long /*flags*/) {
    return give(copy, new Work(*graph));
}
STAND_IN int hipGraphUpload(Work* /*graph*/, void* /*stream*/) { return 0; }
STAND_IN int hipGraphDestroy(Work* graph) { return destroy(graph); }
STAND_IN int hipGraphExecDestroy(Work* graph) { return destroy(graph); }

STAND_IN int hipGraphLaunch(Work* graph, void* /*stream*/) {
    queued.insert(queued.end(), graph->begin(), graph->end());
    return injected(__func__);
}

STAND_IN int hipEventCreateWithFlags(double** event, unsigned /*flags*/) { return give(event, new double); }
STAND_IN int hipEventDestroy(double* event) { return destroy(event); }
STAND_IN int hipEventSynchronize(double* /*event*/) { return finish(); }

STAND_IN int hipEventRecord(double* event, void* /*stream*/) {
    return enqueue([=] { return give(event, steady_seconds()); });
}

STAND_IN int hipEventElapsedTime(float* span, const double* start, const double* stop) {
    return give(span, injected("frozen_clock") != 0 ? 200 : 1e3 * (*stop - *start));
}
