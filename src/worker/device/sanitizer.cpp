#include "worker/device/sanitizer.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cereal/types/tuple.hpp>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <sstream>

#include "backends/traits.h"
#include "core/own_program.h"
#include "core/process.h"
#include "core/serialize.h"
#include "evaluation/bare_buffers.h"
#include "job/document.h"
#include "worker/interrupted.h"

namespace tutti::detail {
namespace {

/// The sanitizer's own failures exit with other codes.
constexpr int exit_code_of_finding = 86;
constexpr std::string_view launch_ended = "tutti: the launch ended";

const std::optional<Sanitizer>& sanitizer_for(const DeviceInfo& device) {
    return traits_of(device.model.backend).sanitizer;
}

std::string first_finding(const std::string& output, const Sanitizer& sanitizer) {
    constexpr std::size_t most_lines = 3;
    std::vector<std::string> lines;
    std::istringstream stream(output);
    for (std::string line; lines.size() < most_lines && std::getline(stream, line);) {
        if (!line.starts_with(sanitizer.line_prefix) || line.ends_with(sanitizer.banner)) continue;
        const std::size_t start = line.find_first_not_of(' ', sanitizer.line_prefix.size());
        if (start != std::string::npos) lines.push_back(line.substr(start, 300));
    }
    return join(lines, " ");
}

/// Without guard zones or poison, which would hide a stray read or a read of what was never written.
void launch_bare(const Job& job, const DeviceInfo& info, const Request& request) {
    const CompiledConfiguration& configuration = request.configurations.at(0);
    const Language language = source_of(job, Role::kernel, info.model.backend).language;
    const Scope scope = configuration_scope(request.constants, info.model, configuration.values);
    const std::unique_ptr<Device> device = open_device(info, language);
    const std::unique_ptr<Module> module = device->load(configuration.binary);
    const BareBuffers buffers(job, *device, language, scope, *module);
    device->prepare(plan_launches(job, job.kernel, language, scope, *module, buffers.all()), 1)->run();
}

}  // namespace

void require_sanitizer(const Job& job, const DeviceInfo& device) {
    if (job.verify.sanitize && job.application)
        throw InputError("--sanitize is for kernels; put the tool in the application's 'run' or 'verify'");
    const std::optional<Sanitizer>& sanitizer = sanitizer_for(device);
    if (!job.verify.sanitize || !sanitizer) return;
    if (run_command({{sanitizer->program, "--version"}}, 60).succeeded) return;
    throw InputError(fmt::format("--sanitize needs {} on the path of {}; it comes with {}",
                                 sanitizer->program, device.host, sanitizer->comes_with));
}

Measurement sanitize(const Job& job, const DeviceInfo& device, const Request& request,
                     const std::stop_token& stop) {
    const std::optional<Sanitizer>& sanitizer = sanitizer_for(device);
    if (!sanitizer) {
        const std::string reason =
            fmt::format("the {} backend has no sanitizer", name_of(device.model.backend));
        warn("--sanitize checks nothing: " + reason);
        return {.extras = {{"sanitized", "not checked: " + reason}}};
    }
    const std::string orders = to_bytes(std::tie(job, device, request));
    std::vector<std::string> verdicts;
    for (const auto& [check, status] : sanitizer->checks) {
        ChildSetup setup{sanitizer->command(check, exit_code_of_finding), device_environment(device)};
        setup.command.insert(setup.command.end(), {tutti_program_path(), "internal-launch"});
        const CommandResult result = run_command(setup, job.measure.reference_timeout, orders, stop);
        if (stop.stop_requested()) throw Interrupted();
        const std::string finding = first_finding(result.output, *sanitizer);
        if (result.exit_code == exit_code_of_finding && result.output.find(launch_ended) != std::string::npos)
            return {status, fmt::format("{} found: {}", check, finding)};
        if (result.succeeded) {
            verdicts.push_back(check + " passed");
            continue;
        }
        // This says nothing about the configuration, which has run well without the tool.
        verdicts.push_back(check + " did not finish");
        warn(fmt::format("{}'s {} {}, so it checked nothing: {} {:.500}", sanitizer->program, check,
                         result.ending, finding, result.errors));
    }
    return {.extras = {{"sanitized", join(verdicts, ", ")}}};
}

int serve_bare_launch() {
    if (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) fail_with_errno("prctl");
    std::ios::sync_with_stdio(false);  // Or large arrays would be read a byte at a time.
    std::ostringstream orders;
    orders << std::cin.rdbuf();
    const auto [job, device, request] =
        from_bytes<std::tuple<Job, DeviceInfo, Request>>(std::move(orders).str());
    try {
        launch_bare(job, device, request);
    } catch (const DeviceError& error) {
        // The sanitizer aborts a kernel in which it finds a bad access.
        if (error.status() != Status::crash || !std::string_view(error.what()).starts_with("the kernel"))
            throw;
    }
    write_all(STDOUT_FILENO, fmt::format("{}\n", launch_ended), "standard output");
    return EXIT_SUCCESS;
}

}  // namespace tutti::detail
