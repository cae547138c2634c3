#include "cli/offline.h"

#include <fmt/core.h>

#include <charconv>

#include "job/problem.h"

namespace tutti {

std::vector<Backend> chosen_backends(const Job& job, const std::string& name) {
    std::vector<Backend> backends;
    std::string known;
    for (const Source& source : job.kernel.sources) {
        const Backend backend = backend_of(source.language);
        if (name.empty() || name == name_of(backend)) backends.push_back(backend);
        known += fmt::format("{}{}", known.empty() ? "" : ", ", name_of(backend));
    }
    if (backends.empty())
        fail_at({job.path}, fmt::format("no source for --backend {}; the job has: {}", name, known));
    return backends;
}

DeviceModel offline_device(Backend backend, const std::string& architecture) {
    DeviceModel device = generic_device(backend);
    if (architecture.empty()) return device;
    std::int64_t capability = 0;
    const char* last = architecture.data() + architecture.size();
    const char* end = architecture.starts_with("sm_")
                          ? std::from_chars(architecture.data() + 3, last, capability).ptr
                          : last;
    if (capability < 10 || (end != last && (end + 1 != last || (*end != 'a' && *end != 'f')))) {
        throw InputError(
            fmt::format("--arch takes a CUDA architecture such as sm_90, not '{}'", architecture));
    }
    if (backend == Backend::cuda) {
        device.architecture = architecture;
        set_value(device.attributes, "compute_capability", capability);
    }
    return device;
}

Space usable_space(const Job& job, const NamedValues& constants, const DeviceModel& device) {
    Space space = space_of(job, constants, device, LaunchLimits::apply);
    if (space.size() > 0) return space;
    fail_at(
        job.restrictions.empty() ? Origin{job.path} : job.restrictions[0].origin,
        fmt::format(
            "the space is empty: no configuration passes the restrictions and the launch limits of a {}{}{}",
            device.name, constants.empty() ? "" : ", with ", to_text(constants)));
}

}  // namespace tutti
