#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "coordinator/ranks/binding.h"

namespace tutti::detail {
namespace {

/// "0-3,8"
std::string cpu_ranges(const std::vector<std::uint32_t>& cpus) {
    std::string text;
    for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
        while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
        text += fmt::format("{}{}", text.empty() ? "" : ",", cpus[first]);
        if (last > first) text += fmt::format("-{}", cpus[last]);
    }
    return text;
}

std::string attribute_lines(const NamedValues& attributes) {
    std::string text;
    std::string line;
    for (const auto& [name, value] : attributes) {
        const std::string item = fmt::format(" {}={}", name, to_text(value));
        if (line.size() + item.size() > 96) text += fmt::format("     {}\n", std::exchange(line, {}));
        line += item;
    }
    return line.empty() ? text : fmt::format("{}     {}\n", text, line);
}

std::string describe_device(const DeviceInfo& device, bool is_bound, bool shows_limits) {
    const DeviceModel& model = device.model;
    std::string text = fmt::format("  {} {} {}: {} ({}), {:.1f} GiB, {}\n", is_bound ? '*' : '-',
                                   name_of(model.backend), device.ordinal, model.name, model.architecture,
                                   static_cast<double>(model.attribute("memory")) / (1 << 30), device.uuid);
    if (!shows_limits) return text;
    if (!device.driver.empty()) text += fmt::format("      driver: {}\n", device.driver);
    if (!device.compiler.empty()) text += fmt::format("      compiler: {}\n", device.compiler);
    return text + attribute_lines(model.attributes);
}

}  // namespace

std::string describe_ranks(const std::vector<Hello>& hellos, const Binding& binding) {
    std::string text;
    std::set<std::tuple<Backend, std::string, std::string, std::string>> described;
    for (std::size_t rank = 0; rank < hellos.size(); ++rank) {
        const Hello& hello = hellos[rank];
        const Assign& assign = binding.ranks[rank];
        text +=
            fmt::format("rank {} on {}: cores {} of {}, {} compile slot{}{}\n", rank, hello.host,
                        cpu_ranges(hello.cpus), hello.host_cpus, assign.compile_slots,
                        assign.compile_slots == 1 ? "" : "s", assign.devices.empty() ? ", compile-only" : "");
        for (const DeviceInfo& device : hello.devices) {
            const bool is_bound = std::ranges::any_of(assign.devices, [&](const DeviceInfo& bound) {
                return bound.uuid == device.uuid && bound.model.backend == device.model.backend;
            });
            const bool is_new =
                described.emplace(device.model.backend, device.model.name, device.driver, device.compiler)
                    .second;
            text += describe_device(device, is_bound, is_new);
        }
        for (const std::string& note : hello.notes) text += fmt::format("  note: {}\n", note);
    }
    return text + "* marks the devices that a rank drives.\n";
}

}  // namespace tutti::detail
