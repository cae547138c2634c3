#include "job/problem.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "job/item_type.h"
#include "job/sections.h"

namespace tutti::detail {
namespace {

/// Restrictions that keep a stage's launch within what a device allows.
class LaunchRestrictions {
public:
    LaunchRestrictions(const Job& job, Language language, const Scope& scope, const DeviceModel& device,
                       std::vector<Expression>& restrictions)
        : job_(job),
          language_(language),
          scope_(scope),
          memory_(traits_of(language).memory),
          device_(device),
          restrictions_(restrictions) {}

    void add(const Stage& stage) {
        const std::array axis_limits{"max_block_x", "max_block_y", "max_block_z"};
        const Origin& origin = stage.block.front().origin;
        for (std::size_t axis = 0; axis < stage.block.size(); ++axis) {
            limit(product({stage.block[axis]}), axis_limits.at(axis), origin);
        }
        limit(product(stage.block), "max_threads_per_block", origin);
        if (!stage.cluster.empty())
            limit(product(stage.cluster), "max_cluster_size", stage.cluster.front().origin);
        add_shared_memory(stage);
    }

private:
    static std::string product(const std::vector<Expression>& factors) {
        std::vector<std::string> texts;
        texts.reserve(factors.size());
        for (const Expression& factor : factors) texts.push_back("(" + factor.text + ")");
        return join(texts, " * ");
    }

    void add_shared_memory(const Stage& stage) {
        const bool is_dynamic = memory_.has_dynamic_shared_memory;
        std::vector<std::string> terms;
        Origin origin = stage.shared_memory.origin;
        if (is_dynamic && !stage.shared_memory.empty()) terms.push_back(product({stage.shared_memory}));
        for (const std::uint32_t position : stage.arguments) {
            const Argument& argument = job_.arguments[position];
            if (argument.memory != Memory::local) continue;
            // If its type follows a parameter, the launch finds out.
            const auto is_fixed = [&](const std::string& name) { return scope_.values.contains(name); };
            if (!std::ranges::all_of(names_in_type(argument), is_fixed)) continue;
            terms.push_back(
                fmt::format("{} * {}", item_type(argument, scope_, language_).size, product(argument.shape)));
            origin = argument.origin;
        }
        if (terms.empty()) return;
        limit(join(terms, " + "),
              is_dynamic ? "max_shared_memory_per_block_optin" : "max_shared_memory_per_block", origin);
    }

    void limit(const std::string& amount, std::string_view attribute, const Origin& origin) {
        const std::int64_t most = device_.attribute(attribute);
        const Expression restriction{fmt::format("{} <= {}", amount, most), origin};
        const bool is_known =
            std::ranges::find(restrictions_, restriction.text, &Expression::text) != restrictions_.end();
        if (most <= 0 || is_known || lists_name(names_in(restriction), "step")) return;
        restrictions_.push_back(restriction);
    }

    const Job& job_;
    Language language_;
    const Scope& scope_;
    KernelMemory memory_;
    const DeviceModel& device_;
    std::vector<Expression>& restrictions_;
};

std::optional<std::string> unsupported_argument(const Argument& argument, const DeviceModel& device) {
    if (part_of(argument.type) == ElementType::float64 && device.attribute("float64") == 0) {
        return fmt::format("'{}' is {}, and the device has no double precision", argument.name,
                           name_of(argument.type));
    }
    if (argument.memory == Memory::texture && device.attribute("textures") == 0) {
        return fmt::format("'{}' is a texture, and the device has none", argument.name);
    }
    return std::nullopt;
}

}  // namespace

std::vector<NamedValues> problems_of(const Job& job) {
    std::vector<NamedValues> problems(1);
    for (const Parameter& constant : job.constants) {
        std::vector<NamedValues> extended;
        for (NamedValues& problem : problems) {
            extended.insert(extended.end(), constant.values.size() - 1, problem);
            extended.push_back(std::move(problem));
        }
        for (std::size_t k = 0; k < extended.size(); ++k) {
            extended[k].emplace_back(constant.name, constant.values[k % constant.values.size()]);
        }
        problems = std::move(extended);
    }
    for (NamedValues& problem : problems) {
        for (const auto& [name, formula] : job.derived_constants) {
            const std::vector<Value> values = evaluate_list(formula, Scope().add(problem));
            if (values.size() != 1)
                fail_at(formula.origin,
                        fmt::format("'{}' follows a constant that varies, so it must have one value", name));
            set_value(problem, name, values.front());
        }
    }
    return problems;
}

Scope scope_of(const NamedValues& constants, const DeviceModel& device) {
    Scope scope;
    for (const auto& attribute : generic_device().attributes)
        scope.values["device." + attribute.first] = std::int64_t{0};
    scope.values["device.name"] = device.name;
    scope.values["device.backend"] = std::string(name_of(device.backend));
    scope.values["device.architecture"] = device.architecture;
    scope.add(device.attributes, "device.").add(constants);
    return scope;
}

Space space_of(const Job& job, const NamedValues& constants, const DeviceModel& device, LaunchLimits limits) {
    std::vector<Expression> restrictions = job.restrictions;
    const Scope scope = scope_of(constants, device);
    const Source* source = job.kernel.source_for(device.backend);
    if (limits == LaunchLimits::apply && source != nullptr && !is_host_code(source->language)) {
        for (const Stage& stage : job.kernel.stages)
            LaunchRestrictions(job, source->language, scope, device, restrictions).add(stage);
    }
    return {job.parameters, restrictions, scope};
}

std::optional<std::string> unsupported_reason(const Job& job, const DeviceModel& device) {
    const Source* source = job.kernel.source_for(device.backend);
    if (source == nullptr) return fmt::format("the job has no source for {}", name_of(device.backend));
    for (const std::string& need : job.needs) {
        if (device.attribute(need) == 0) return fmt::format("the job needs {}, which the device lacks", need);
    }
    if (job.measure.energy && device.attribute("energy") == 0)
        return "the job measures energy, and the device has no counter for it";
    if (is_host_code(source->language)) return std::nullopt;
    for (const Stage& stage : job.kernel.stages) {
        if (stage.cooperative && !traits_of(source->language).memory.has_launch_attributes)
            return fmt::format("the launch is cooperative, which {} cannot do",
                               traits_of(source->language).title);
        if (!stage.tensor_maps.empty() && device.attribute("tensor_maps") == 0)
            return "the kernel takes tensor maps, and the device has none";
    }
    for (const Argument& argument : job.arguments) {
        if (auto reason = unsupported_argument(argument, device)) return reason;
    }
    return std::nullopt;
}

}  // namespace tutti::detail
