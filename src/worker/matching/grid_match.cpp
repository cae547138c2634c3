#include "worker/matching/grid_match.h"

#include <fmt/core.h>

#include <set>

#include "evaluation/launch_plan.h"
#include "space/space.h"

namespace tutti::detail {
namespace {

/// Empty if every launch fits.
std::string oversized_grid(const Job& job, const Code& code, Language language, const Scope& scope) {
    const std::array<std::size_t, 3>& most = inspector_of(language)->most_blocks;
    Module unloaded;
    for (const Launch& launch :
         plan_launches(job, code, language, scope, unloaded, std::vector<Buffer*>(job.arguments.size()))) {
        for (std::size_t axis = 0; axis < most.size(); ++axis) {
            if (most[axis] == 0 || launch.grid[axis] <= most[axis]) continue;
            return text_at(code.stages[launch.entry].problem_size.at(axis).origin,
                           fmt::format("the grid has {} blocks along {}, and {} allows {}", launch.grid[axis],
                                       "xyz"[axis], traits_of(language).title, most[axis]));
        }
    }
    return "";
}

std::vector<Parameter> parameters_of_grid(const Job& job, const Code& code) {
    std::set<std::string> names;
    for (const Stage& stage : code.stages) {
        std::vector<Expression> expressions = stage.problem_size;
        expressions.insert(expressions.end(), stage.grid_div.begin(), stage.grid_div.end());
        if (!stage.repeat.empty()) expressions.push_back(stage.repeat);
        for (const Expression& expression : expressions) {
            for (const std::string& name : names_in(expression)) names.insert(name);
        }
    }
    std::vector<Parameter> parameters = job.parameters;
    std::erase_if(parameters, [&](const Parameter& parameter) { return !names.contains(parameter.name); });
    return parameters;
}

bool some_grid_may_fit(const Job& job, const Code& code, Language language, Scope scope) {
    constexpr Index most_tried = 20000;
    const std::vector<Parameter> parameters = parameters_of_grid(job, code);
    const Space grids(parameters, std::vector<Expression>(), scope);
    if (grids.size() > most_tried) return true;
    for (Index index = 0; index < grids.size(); ++index) {
        try {
            if (oversized_grid(job, code, language, scope.add(values_at(parameters, grids.point(index))))
                    .empty())
                return true;
        } catch (const InputError&) {
            // The other parameters may be what rules these values out.
            return true;
        }
    }
    return false;
}

}  // namespace

Mismatches grid_mismatches(const Job& job, const Code& code, Language language, Scope scope, bool may_vary) {
    if (inspector_of(language) == nullptr) return {};
    std::string text;
    try {
        text = oversized_grid(job, code, language, scope);
    } catch (const InputError&) {
        // The launch reports this, as a failure of the one configuration.
        return {};
    }
    if (text.empty()) return {};
    if (may_vary && some_grid_may_fit(job, code, language, std::move(scope)))
        return {{Mismatch::Effect::doubtful, text + ", so some configurations cannot be launched"}};
    return {{Mismatch::Effect::fails, text}};
}

}  // namespace tutti::detail
