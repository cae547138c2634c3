#include "evaluation/launch_plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "evaluation/tensor_layout.h"
#include "job/problem.h"

namespace tutti::detail {
namespace {

constexpr std::int64_t most_steps = 10000;
constexpr double most_bytes = 0x1p50;

void set_geometry(Launch& launch, const Stage& stage, const Scope& scope) {
    for (std::size_t axis = 0; axis < stage.block.size(); ++axis) {
        launch.block.at(axis) = at_least(1, stage.block[axis], scope, "a block size");
    }
    for (std::size_t axis = 0; axis < stage.problem_size.size(); ++axis) {
        const std::size_t size = at_least(1, stage.problem_size[axis], scope, "a problem size");
        const std::size_t divisor = at_least(1, stage.grid_div.at(axis), scope, "a grid divisor");
        launch.grid.at(axis) = (size - 1) / divisor + 1;
    }
    if (!stage.shared_memory.empty())
        launch.shared_bytes = at_least(0, stage.shared_memory, scope, "shared memory");
    for (std::size_t axis = 0; axis < stage.cluster.size(); ++axis) {
        const std::size_t blocks = launch.cluster.at(axis) =
            at_least(1, stage.cluster[axis], scope, "a cluster size");
        launch.grid.at(axis) = (launch.grid.at(axis) + blocks - 1) / blocks * blocks;
    }
    if (!stage.carveout.empty()) {
        const std::int64_t percent = evaluate_integer(stage.carveout, scope);
        if (percent < -1 || percent > 100)
            fail_at(
                stage.carveout.origin,
                fmt::format("'carveout' is {}, but must be from 0 to 100, or -1 for the default", percent));
        launch.carveout = static_cast<int>(percent);
    }
    launch.cooperative = stage.cooperative;
}

void pass_argument(Launch& launch, const Argument& argument, const KernelMemory& takes, const Scope& scope,
                   Buffer* buffer) {
    using Kind = LaunchArgument::Kind;
    if (argument.is_scalar()) {
        launch.arguments.push_back({Kind::scalar, argument.name, scalar_bytes(argument, scope)});
    } else if (argument.memory == Memory::local) {
        const std::size_t bytes = byte_size(argument, shape_of(argument, scope));
        if (takes.has_dynamic_shared_memory) {
            launch.shared_bytes += bytes;
        } else {
            launch.arguments.push_back({Kind::local, argument.name, "", nullptr, bytes});
        }
    } else if (argument.memory != Memory::constant || !takes.has_symbols) {
        launch.arguments.push_back({Kind::buffer, argument.name, "", buffer});
    }
}

}  // namespace

std::size_t at_least(std::int64_t least, const Expression& expression, const Scope& scope,
                     std::string_view what) {
    const std::int64_t value = evaluate_integer(expression, scope);
    if (value < least)
        fail_at(expression.origin,
                fmt::format("{} must be at least {}, but '{}' is {}", what, least, expression.text, value));
    return value;
}

Scope configuration_scope(const NamedValues& constants, const DeviceModel& device,
                          const NamedValues& configuration) {
    Scope scope = scope_of(constants, device);
    scope.add(configuration).values.try_emplace("step", std::int64_t{0});
    return scope;
}

bool has_buffer(const Argument& argument) {
    return !argument.is_scalar() && argument.memory != Memory::local;
}

Shape shape_of(const Argument& argument, const Scope& scope) {
    Shape shape;
    for (const Expression& axis : argument.shape) shape.push_back(at_least(1, axis, scope, "a size"));
    return shape;
}

std::size_t byte_size(const Argument& argument, const Shape& shape) {
    auto bytes = static_cast<double>(size_of(argument.type) * argument.lanes);
    for (const std::uint64_t axis : shape) bytes *= static_cast<double>(axis);
    if (bytes > most_bytes)
        fail_at(argument.origin,
                fmt::format("'{}' does not fit in any memory: it has {:.3g} bytes", argument.name, bytes));
    return static_cast<std::size_t>(bytes);
}

BufferLayout bare_layout(const Argument& argument, const Shape& shape) {
    const std::size_t size = byte_size(argument, shape);
    BufferLayout layout{size, 0, size};
    if (argument.memory == Memory::texture) {
        layout.texture = {argument.type,          argument.lanes,
                          shape.back(),           shape.size() > 1 ? shape.front() : 0,
                          argument.linear_filter, argument.zero_border};
    }
    return layout;
}

std::string scalar_bytes(const Argument& argument, const Scope& scope) {
    std::string bytes(size_of(argument.type) * argument.lanes, '\0');
    for (std::size_t lane = 0; lane < argument.value.size(); ++lane) {
        const Expression& expression = argument.value[lane];
        if (is_floating(argument.type)) {
            store_number(argument.type, bytes.data(), lane, evaluate_number(expression, scope));
            continue;
        }
        const std::int64_t value = evaluate_integer(expression, scope);
        store_integer(argument.type, bytes.data(), lane, value);
        if (load_number(argument.type, bytes.data(), lane) != static_cast<double>(value)) {
            fail_at(expression.origin, fmt::format("{} does not fit in '{}', which is {}", value,
                                                   argument.name, name_of(argument.type)));
        }
    }
    return bytes;
}

std::vector<Launch> plan_launches(const Job& job, const Code& code, Language language, Scope scope,
                                  Module& module, std::vector<Buffer*> buffers) {
    const LanguageTraits& traits = traits_of(language);
    std::vector<Launch> launches;
    const auto set_step = [&](std::size_t step) { scope.values["step"] = static_cast<std::int64_t>(step); };
    for (std::size_t entry = 0; entry < code.stages.size(); ++entry) {
        const Stage& stage = code.stages[entry];
        set_step(0);
        const std::size_t steps = stage.repeat.empty() ? 1 : at_least(0, stage.repeat, scope, "repeat");
        if (steps > most_steps)
            fail_at(stage.repeat.origin, fmt::format("repeat is {}; the limit is {}", steps, most_steps));
        for (std::size_t step = 0; step < steps; ++step) {
            set_step(step);
            Launch launch{.module = &module, .entry = entry, .returns_time = code.returns_time};
            if (!traits.is_host_code) set_geometry(launch, stage, scope);
            for (std::size_t slot = 0; slot < stage.arguments.size(); ++slot) {
                const Argument& argument = job.arguments[stage.arguments[slot]];
                pass_argument(launch, argument, traits.memory, scope, buffers[stage.arguments[slot]]);
                const auto map = std::ranges::find(stage.tensor_maps, slot, &TensorMap::slot);
                if (map != stage.tensor_maps.end())
                    launch.arguments.back().tensor_map = tensor_layout(*map, argument, scope);
            }
            launches.push_back(std::move(launch));
            if (stage.swap.size() == 2) std::swap(buffers[stage.swap[0]], buffers[stage.swap[1]]);
        }
    }
    if (launches.empty()) fail_at(code.stages[0].repeat.origin, "every stage repeats 0 times");
    return launches;
}

}  // namespace tutti::detail
