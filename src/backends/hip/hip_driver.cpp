#include "backends/hip/hip_driver.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "backends/hip/rocm.h"

namespace tutti::detail::hip {
namespace {

/// HIP does not repeat a kernel's fault on every later call, as CUDA does.
bool ruins_the_device(Result result) {
    return result == illegal_address || result == launch_failed || result == launch_timed_out ||
           result == assertion_failed || result == damaged_memory || driver().wait_for_device() == result;
}

Driver load_driver() {
    const SharedLibrary library = load_from_rocm("libamdhip64");
    Driver api{};
#define TUTTI_LOAD(member, name) library.require(api.member, #name);
    TUTTI_HIP_CALLS(TUTTI_LOAD)
#undef TUTTI_LOAD
    // Without coherence, a kernel sees the host's writes only when it starts.
    api.shared_with_device = mapped_memory | coherent_memory;
    api.error_text = [](Result result) {
        return fmt::format("{} ({})", driver().error_meaning(result), driver().error_name(result));
    };
    api.is_fatal = ruins_the_device;
    return api;
}

/// HIP gives one answer for a machine with no card, and for cards that are kept from it by mistake.
void explain_hidden_devices() {
    if (::access("/dev/kfd", F_OK) == 0 && ::access("/dev/kfd", R_OK | W_OK) != 0)
        throw BrokenDriver(
            "this user may not open /dev/kfd, which usually takes the group 'render' or 'video'");
    const char* outer = std::getenv("ROCR_VISIBLE_DEVICES");
    if (outer == nullptr || *outer == '\0') return;
    for (const char* variable : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
        const char* inner = std::getenv(variable);
        if (inner == nullptr || *inner == '\0') continue;
        if (*inner == '0' || *inner == '-') return;
        throw BrokenDriver(
            fmt::format("{0}={1} counts among the devices that ROCR_VISIBLE_DEVICES={2} leaves, and finds "
                        "none; unset {0}",
                        variable, inner, outer));
    }
}

int count_visible() {
    int count = 0;
    const Result result = driver().count_devices(&count);
    if (result == 0) return count;
    if (result != no_device) throw BrokenDriver("the driver did not start: " + driver().error_text(result));
    explain_hidden_devices();
    return 0;
}

/// It stays the same under any list of visible devices, and differs between the two halves of an MI250X.
std::string name_by_address(int device) {
    std::array<char, 64> address{};
    driver().check(driver().pci_address(address.data(), address.size(), device),
                   "reading a device's address");
    return fmt::format("{}-pci-{}", host_name(), address.data());
}

DeviceModel model_of(int device) {
    const Driver& api = driver();
    const auto limit = [&](Attribute which) {
        int value = 0;
        api.check(api.device_attribute(&value, which, device), "reading a device's limits");
        return std::int64_t{value};
    };
    std::array<char, 256> board{};
    std::size_t memory = 0;
    Properties properties{};
    api.check(api.device_name(board.data(), board.size(), device), "reading a device's name");
    api.check(api.device_memory(&memory, device), "reading a device's memory");
    api.check(api.device_properties(&properties, device), "reading a device's target");
    const std::string target = bare_target(properties.target.data());
    // Some boards have no name, or share one between several products or partitions.
    return {Backend("hip"),
            fmt::format("{}{}{}, {} units", board.data(), board[0] == '\0' ? "" : " ", target,
                        limit(Attribute::multiprocessors)),
            target,
            {{"max_threads_per_block", limit(Attribute::max_threads_per_block)},
             {"max_block_x", limit(Attribute::max_block_x)},
             {"max_block_y", limit(Attribute::max_block_y)},
             {"max_block_z", limit(Attribute::max_block_z)},
             {"max_shared_memory_per_block", limit(Attribute::max_shared_memory)},
             {"max_shared_memory_per_block_optin", limit(Attribute::max_shared_memory)},
             {"max_registers_per_block", limit(Attribute::max_registers)},
             {"constant_memory", limit(Attribute::constant_memory)},
             {"memory", static_cast<std::int64_t>(memory)},
             {"max_buffer", static_cast<std::int64_t>(memory)},
             {"l2_cache", limit(Attribute::l2_cache)},
             {"multiprocessors", limit(Attribute::multiprocessors)},
             {"warp_size", limit(Attribute::warp_size)},
             {"compute_capability", std::int64_t{0}},
             {"driver_cuda_version", std::int64_t{0}},
             {"max_cluster_size", std::int64_t{1}},
             {"tensor_maps", false},
             {"float16", true},
             {"float64", true},
             {"textures", false},
             {"energy", false}}};
}

std::string runtime_name() {
    int version = 0;
    driver().check(driver().runtime_version(&version), "reading HIP's version");
    return fmt::format("HIP {}.{}.{}", version / 10'000'000, version / 100'000 % 100, version % 100'000);
}

}  // namespace

const Driver& driver() {
    static const Driver api = load_driver();
    return api;
}

std::vector<DeviceInfo> list_visible_devices() {
    std::vector<DeviceInfo> devices;
    std::map<std::string, int> seen;
    try {
        for (int device = 0, count = count_visible(); device < count; ++device) {
            std::string name = name_by_address(device);
            // The partitions of one card may share its address.
            if (const int earlier = seen[name]++; earlier > 0) name += fmt::format("-{}", earlier);
            devices.push_back({.model = model_of(device),
                               .uuid = name,
                               .host = host_name(),
                               .ordinal = static_cast<std::uint32_t>(device),
                               .is_gpu = true,
                               .driver = runtime_name()});
        }
    } catch (const DeviceError& error) {
        throw BrokenDriver(error.what());
    }
    return devices;
}

void select_device(const DeviceInfo& info) {
    // A partition's number is left out, since its process is shown no other.
    for (int device = 0, count = count_visible(); device < count; ++device) {
        if (info.uuid.starts_with(name_by_address(device)))
            return driver().check(driver().set_device(device), "choosing the device");
    }
    throw DeviceError(Status::crash, info.uuid + " is gone");
}

}  // namespace tutti::detail::hip
