#include "cli/offline.h"

#include <fmt/core.h>

#include <algorithm>

#include "job/problem.h"

namespace tutti::detail {

std::vector<Backend> chosen_backends(const Job& job, const std::string& name) {
    if (job.application) {
        if (name.empty()) return {job.application->backend.value_or(cpu_backend())};
        if (const BackendTraits* traits = find_backend(name)) return {traits->backend};
        throw InputError(fmt::format("--backend takes {}, not '{}'", backend_choices(), name));
    }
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

std::string titles_with_architectures() {
    return backend_titles([](const BackendTraits& traits) { return traits.set_architecture != nullptr; });
}

std::string default_architectures() {
    std::vector<std::string> names;
    for (const BackendTraits& traits : all_backends()) {
        if (traits.set_architecture != nullptr) names.push_back(generic_device(traits.backend).architecture);
    }
    return in_words(names, "or");
}

bool has_architecture(Backend backend, const std::string& architecture) {
    const auto has_it = [&](const BackendTraits& traits) {
        DeviceModel model;
        return traits.set_architecture != nullptr && traits.set_architecture(model, architecture);
    };
    if (std::ranges::none_of(all_backends(), has_it)) {
        throw InputError(fmt::format("--arch takes a {} architecture such as {}, not '{}'",
                                     titles_with_architectures(), default_architectures(), architecture));
    }
    return has_it(traits_of(backend));
}

DeviceModel offline_device(Backend backend, const std::string& architecture) {
    DeviceModel device = generic_device(backend);
    if (!architecture.empty() && has_architecture(backend, architecture))
        traits_of(backend).set_architecture(device, architecture);
    return device;
}

Space usable_space(const Job& job, const NamedValues& constants, const DeviceModel& device) {
    Space space = space_of(job, constants, device, LaunchLimits::apply);
    if (space.size() > 0) return space;
    const bool is_launched = !is_host_code(job.kernel.source_for(device.backend)->language);
    fail_at(job.restrictions.empty() ? Origin{job.path} : job.restrictions[0].origin,
            fmt::format("the space is empty: no configuration passes the restrictions{}{}{}",
                        is_launched ? " and the launch limits of a " + device.name : "",
                        constants.empty() ? "" : ", with ", to_text(constants)));
}

}  // namespace tutti::detail
