#include "evaluation/launch_plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "evaluation/contents.h"
#include "evaluation/tensor_layout.h"
#include "job/problem.h"

namespace tutti::detail {
namespace {

constexpr std::int64_t most_steps = 10000;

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

void pass_argument(Launch& launch, const Job& job, std::size_t position, Language language,
                   const Scope& scope, const std::vector<Buffer*>& buffers) {
    using Kind = LaunchArgument::Kind;
    const Argument& argument = job.arguments[position];
    const KernelMemory& takes = traits_of(language).memory;
    if (argument.is_scalar()) {
        const ArrayForm form = form_of(job, argument, scope, language);
        std::string bytes(form.bytes(), '\0');
        unpack(form, scalar_bytes(job, argument, scope),
               form.type.has_pointers() ? placements_of(job, language, scope, buffers) : Placements(), bytes);
        launch.arguments.push_back({Kind::scalar, argument.name, std::move(bytes)});
    } else if (argument.memory == Memory::local) {
        const ArrayForm form = form_of(job, argument, scope, language);
        const std::size_t bytes = form.bytes();
        if (takes.has_dynamic_shared_memory) {
            launch.shared_bytes += bytes;
        } else {
            // A size of 0 would be refused.
            launch.arguments.push_back(
                {Kind::local, argument.name, "", nullptr, std::max(bytes, form.type.size)});
        }
    } else if (argument.memory != Memory::constant || !takes.has_symbols) {
        launch.arguments.push_back({Kind::buffer, argument.name, "", buffers[position]});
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

BufferLayout bare_layout(const Argument& argument, const ArrayForm& form) {
    BufferLayout layout{.total = form.bytes(), .size = form.bytes(), .is_pointed_at = argument.is_pointed_at};
    if (argument.memory == Memory::texture) {
        const Field& field = form.type.fields.front();
        const Shape& shape = form.shape;
        layout.texture = {field.type,
                          static_cast<std::uint32_t>(field.lanes),
                          shape.back(),
                          shape.size() > 1 ? shape.front() : 0,
                          argument.linear_filter,
                          argument.zero_border};
    }
    return layout;
}

Placements placements_of(const Job& job, Language language, const Scope& scope,
                         const std::vector<Buffer*>& buffers) {
    Placements placements(job.arguments.size());
    for (std::size_t k = 0; k < placements.size(); ++k) {
        if (!job.arguments[k].is_pointed_at) continue;
        const ArrayForm form = form_of(job, job.arguments[k], scope, language);
        placements[k] = {buffers[k] != nullptr ? buffers[k]->address() : 0, form.type.size, form.items()};
    }
    return placements;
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
            Launch launch{.module = &module, .entry = entry, .returns_time = code.returns_time, .step = step};
            if (!traits.is_host_code) set_geometry(launch, stage, scope);
            for (std::size_t slot = 0; slot < stage.arguments.size(); ++slot) {
                const Argument& argument = job.arguments[stage.arguments[slot]];
                pass_argument(launch, job, stage.arguments[slot], language, scope, buffers);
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
