#include "worker/device/device_probe.h"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>

#include "backends/application_tools.h"
#include "backends/compiler.h"
#include "backends/device.h"
#include "core/own_program.h"
#include "worker/device/device_wire.h"

namespace tutti::detail {
namespace {

std::vector<std::uint32_t> allowed_cpus() {
    std::array<cpu_set_t, 8> mask{};
    if (::sched_getaffinity(0, sizeof mask, mask.data()) != 0)
        fail_with_errno("cannot read the affinity mask");
    std::vector<std::uint32_t> cpus;
    for (std::uint32_t cpu = 0; cpu < 8 * sizeof mask; ++cpu) {
        if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
    }
    return cpus;
}

bool has_part(const std::string& text, const std::string& part) {
    return ::strcasestr(text.c_str(), part.c_str()) != nullptr;
}

void apply_filter(std::vector<DeviceInfo>& devices, const DeviceFilter& filter, bool prefer_gpus,
                  std::vector<std::string>& notes) {
    if (devices.empty()) return;
    const Backend backend = devices.front().model.backend;
    std::string offered;
    for (const DeviceInfo& device : devices) {
        offered += fmt::format("{}{}: {} ({})", offered.empty() ? "" : ", ", device.ordinal,
                               device.model.name, device.model.architecture);
    }
    const bool is_small_number =
        filter.device.size() <= 2 && filter.device.find_first_not_of("0123456789") == std::string::npos;
    std::erase_if(devices, [&](const DeviceInfo& device) {
        if (!filter.platform.empty() &&
            (!traits_of(backend).has_platforms || !has_part(device.model.architecture, filter.platform)))
            return true;
        if (filter.device.empty()) return false;
        return is_small_number ? filter.device != std::to_string(device.ordinal)
                               : !has_part(device.model.name, filter.device);
    });
    if (devices.empty())
        notes.push_back(
            fmt::format("{}: --platform and --device match none of {}", name_of(backend), offered));
    if (prefer_gpus && std::ranges::any_of(devices, &DeviceInfo::is_gpu)) {
        std::erase_if(devices, [](const DeviceInfo& device) { return !device.is_gpu; });
    }
}

std::vector<Source> sources_to_try(const Job* job, const DeviceFilter& filter) {
    std::vector<Source> sources;
    if (job != nullptr) {
        sources = job->kernel.sources;
    } else {
        for (const BackendTraits& traits : all_backends())
            sources.push_back({traits.languages.front().language});
    }
    if (!filter.backend) return sources;
    std::erase_if(sources,
                  [&](const Source& source) { return backend_of(source.language) != *filter.backend; });
    if (sources.empty())
        fail_at({job != nullptr ? job->path : ""},
                fmt::format("there is no source for the {} backend", name_of(*filter.backend)));
    return sources;
}

/// Each device gets the preferred compiler that knows it, since no one version may serve old and new cards.
void give_compilers(const Source& source, std::vector<DeviceInfo>& devices, Hello& hello) {
    const BackendTraits& backend = traits_of(backend_of(source.language));
    const std::vector<CompilerIdentity> compilers = identify_compilers(source.language, source.compiler);
    for (const CompilerIdentity& compiler : compilers) hello.toolchains.push_back(compiler.toolchain);
    const std::optional<PythonKernels>& python = traits_of(source.language).python;
    const std::string& mend = python && compilers.empty() ? python->mend : backend.compiler_mend;
    if (compilers.empty()) {
        hello.notes.push_back(fmt::format("{}: its compiler was not found{}", name_of(backend.backend),
                                          python ? "; " + mend : ""));
    }
    for (DeviceInfo& device : devices) {
        const auto serves = [&](const CompilerIdentity& each) {
            return each.objection_to(device.model).empty();
        };
        if (const auto chosen = std::ranges::find_if(compilers, serves); chosen != compilers.end()) {
            device.compiler = chosen->compiler;
            device.toolchain = chosen->toolchain;
            continue;
        }
        const std::string cause =
            compilers.empty() ? "it has no compiler" : compilers.front().objection_to(device.model);
        const std::string fault = fmt::format("{} cannot be used with {}: {}{}", device.model.name,
                                              python ? traits_of(source.language).title : backend.title,
                                              cause, python && !compilers.empty() ? "" : "; " + mend);
        if (std::ranges::count(hello.warnings, fault) == 0) hello.warnings.push_back(fault);
    }
}

}  // namespace

std::vector<DeviceInfo> DeviceProbe::ask(Backend backend, const std::stop_token& stop, Hello& hello) {
    if (!traits_of(backend).probes_in_child) return list_devices(backend);
    auto child = std::make_unique<Child>(ChildSetup{{tutti_program(), "internal-probe"}});
    Channel::Reply reply;
    {
        const std::stop_callback interrupt(stop, [&] { child->channel().shut_down(); });
        constexpr double patience_seconds = 120;
        child->channel().send(name_of(backend));
        reply = child->channel().receive(patience_seconds);
    }
    ProbeReply found =
        reply.state == Channel::State::received
            ? unpack<ProbeReply>(std::move(reply.bytes))
            : ProbeReply{{}, "the process that lists devices " + child->end(1).description, true};
    if (found.devices.empty()) {
        const std::string problem = found.problem.empty() ? "no device" : found.problem;
        if (found.is_broken) {
            const BackendTraits& traits = traits_of(backend);
            hello.warnings.push_back(
                fmt::format("{} cannot be used: {}; {}", traits.title, problem, traits.device_mend));
        } else {
            hello.notes.push_back(fmt::format("{}: {}", name_of(backend), problem));
        }
    }
    if (!found.devices.empty() && traits_of(backend).keeps_probe) kept_probes_[backend] = std::move(child);
    return std::move(found.devices);
}

/// Those of the backend that is asked for, or else the first GPUs that any has, or else the CPU.
void DeviceProbe::survey_for_application(const Job& job, const DeviceFilter& filter,
                                         const std::stop_token& stop, Hello& hello) {
    const CompilerIdentity tools = identify_build_tools(job);
    hello.toolchains = {tools.toolchain};
    const std::optional<Backend> wanted = filter.backend ? filter.backend : job.application.value().backend;
    const bool is_named = wanted || !filter.device.empty() || !filter.platform.empty();
    for (const BackendTraits& traits : all_backends()) {
        if (filter.compile_only || !hello.devices.empty() || (wanted && traits.backend != *wanted)) continue;
        hello.devices = ask(traits.backend, stop, hello);
        if (!is_named && !traits.is_cpu) std::erase_if(hello.devices, std::not_fn(&DeviceInfo::is_gpu));
        apply_filter(hello.devices, filter, true, hello.notes);
    }
    for (DeviceInfo& device : hello.devices) {
        device.compiler = tools.compiler;
        device.toolchain = tools.toolchain;
    }
}

Hello DeviceProbe::survey(const Job* job, const DeviceFilter& filter, const std::stop_token& stop) {
    Hello hello{host_name(), allowed_cpus(), static_cast<std::uint32_t>(::sysconf(_SC_NPROCESSORS_ONLN))};
    if (job != nullptr && job->application) {
        survey_for_application(*job, filter, stop, hello);
        return hello;
    }
    for (const Source& source : sources_to_try(job, filter)) {
        const Backend backend = backend_of(source.language);
        const bool wants_devices = !filter.compile_only && (job == nullptr || hello.devices.empty());
        std::vector<DeviceInfo> devices;
        if (traits_of(source.language).compiles_through_driver) {
            if (!hello.devices.empty() && !wants_devices) continue;
            devices = ask(backend, stop, hello);
            for (const DeviceInfo& device : devices) hello.toolchains.push_back(device.toolchain);
        } else {
            if (wants_devices) devices = ask(backend, stop, hello);
            give_compilers(source, devices, hello);
            if (job != nullptr)
                std::erase_if(devices, [](const DeviceInfo& device) { return device.toolchain.empty(); });
        }
        if (!wants_devices) continue;
        apply_filter(devices, filter, job != nullptr, hello.notes);
        hello.devices.insert(hello.devices.end(), devices.begin(), devices.end());
    }
    return hello;
}

int serve_probe() {
    Channel parent = adopt_parent_channel();
    ProbeReply reply;
    try {
        reply.devices = list_devices(Backend(parent.receive().bytes));
    } catch (const std::exception& error) {
        reply.problem = error.what();
        reply.is_broken = dynamic_cast<const BrokenDriver*>(&error) != nullptr;
    }
    parent.send(pack(reply));
    parent.receive();
    return EXIT_SUCCESS;
}

}  // namespace tutti::detail
