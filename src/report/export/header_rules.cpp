#include "report/export/header_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "job/item_type.h"
#include "job/problem.h"
#include "job/sections.h"
#include "report/export/c_expression.h"
#include "report/export/c_syntax.h"
#include "report/text.h"

namespace tutti::detail {
namespace {

std::string bracketed(const std::vector<Expression>& axes, std::size_t axis) {
    return axis < axes.size() ? "(" + axes[axis].text + ")" : "1";
}

std::string bracketed(const Expression& expression, const char* otherwise) {
    return expression.empty() ? otherwise : "(" + expression.text + ")";
}

std::vector<Expression> expressions_of(const Bundle& bundle) {
    std::vector<Expression> all;
    const auto add = [&](const std::vector<Expression>& more) {
        all.insert(all.end(), more.begin(), more.end());
    };
    for (const BundledChoice& choice : bundle.choices) add(choice.conditions);
    for (const Stage& stage : bundle.job.kernel.stages) {
        add(stage.launch_expressions());
        all.push_back(stage.repeat);
    }
    for (const Argument& argument : bundle.job.arguments) {
        if (argument.memory == Memory::local) add(argument.shape);
    }
    std::erase_if(all, [](const Expression& expression) { return expression.empty(); });
    return all;
}

}  // namespace

HeaderRules::HeaderRules(const Bundle& bundle, const std::string& name, const std::vector<Expression>& axes)
    : bundle_(bundle),
      name_(name),
      prefix_(own_prefix(name)),
      axes_(axes),
      formulas_(bundle.job.derived_constants.begin(), bundle.job.derived_constants.end()) {
    const BundledChoice& first = bundle.choices.front();
    for (const auto& constant : first.constants) {
        const auto is_number = [&](const BundledChoice& choice) {
            const Value* value = find_value(choice.constants, constant.first);
            return value != nullptr && c_type_of(*value) != CType::text;
        };
        if (std::ranges::all_of(bundle.choices, is_number)) inputs_.push_back(constant.first);
    }
    const Scope tuned = tuned_scope(first);
    for (const Expression& expression : expressions_of(bundle)) {
        for (const std::string& used : names_in(expression)) {
            const auto found = tuned.values.find(used);
            if (found == tuned.values.end() || !to_number(found->second)) continue;
            if (used == "step" || used.starts_with("device.")) add_once(inputs_, used);
        }
    }
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        inputs_.push_back(axis_input(axis));
        formulas_[axis_input(axis)] = axes[axis];
    }
}

std::vector<std::string> HeaderRules::constants_behind(const std::string& input) const {
    std::vector<std::string> names{input};
    for (std::size_t k = 0; k < names.size(); ++k) {
        if (is_given(names[k])) continue;
        for (const std::string& name : names_in(formulas_.at(names[k]))) add_once(names, name);
    }
    std::erase_if(names, [&](const std::string& name) {
        return !is_given(name) || !lists_name(inputs_, name) || name.starts_with("device.");
    });
    return names;
}

Scope HeaderRules::tuned_scope(const BundledChoice& choice) const {
    Scope scope = scope_of(choice.constants, bundle_.models[choice.model]).add(choice.configuration);
    scope.values["step"] = std::int64_t{0};
    for (std::size_t axis = 0; axis < axes_.size(); ++axis)
        scope.values[axis_input(axis)] = evaluate(axes_[axis], scope);
    return scope;
}

/// In the order of the header's launch, and as plan_launches computes them.
std::vector<Expression> HeaderRules::launch_numbers(const Stage& stage, const Scope& scope,
                                                    Language language) const {
    std::vector<std::string> texts;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        std::string blocks =
            fmt::format("({} - 1) // {} + 1", bracketed(stage.problem_size, axis),
                        axis < stage.problem_size.size() ? bracketed(stage.grid_div, axis) : "1");
        if (axis < stage.cluster.size())
            blocks = fmt::format("-(-({0}) // {1}) * {1}", blocks, bracketed(stage.cluster, axis));
        texts.push_back(blocks);
    }
    for (const auto* axes : {&stage.block, &stage.cluster}) {
        for (std::size_t axis = 0; axis < 3; ++axis) texts.push_back(bracketed(*axes, axis));
    }
    std::string shared = bracketed(stage.shared_memory, "0");
    for (const std::uint32_t position : stage.arguments) {
        const Argument& argument = bundle_.job.arguments[position];
        if (argument.memory != Memory::local) continue;
        shared += fmt::format(" + {}", item_type(argument, scope, language).size);
        for (const Expression& axis : argument.shape) shared += " * " + bracketed(axis, "1");
    }
    texts.push_back(traits_of(language).memory.has_dynamic_shared_memory ? shared : "0");
    texts.push_back(bracketed(stage.repeat, "1"));

    std::vector<Expression> numbers;
    for (std::string& text : texts) {
        // The lookup is given the sizes, and cannot always tell the constants behind them.
        for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
            const std::string written = bracketed(axes_, axis);
            if (const std::size_t at = text.find(written); at != std::string::npos)
                text.replace(at, written.size(), "(" + axis_input(axis) + ")");
        }
        numbers.push_back({text, stage.function.origin});
    }
    return numbers;
}

std::string HeaderRules::fit_function(const BundledChoice& choice, const std::vector<std::string>& kernels) {
    const Scope tuned = tuned_scope(choice);
    CExpressions c(prefix_, inputs_, formulas_, tuned);
    std::string body;
    for (const Expression& condition : choice.conditions) {
        body += fmt::format("    {}\n    if ({}_equal({}, 0)) return 0;\n", c_comment(condition.text),
                            prefix_, c.number(condition));
    }
    const std::vector<Stage>& stages = bundle_.job.kernel.stages;
    const Source* source = bundle_.job.kernel.source_for(bundle_.models[choice.model].backend);
    const bool has_launches =
        source != nullptr && !bundle_.job.application && !traits_of(source->language).python;
    for (std::size_t k = 0; k < stages.size() && has_launches; ++k) {
        const Stage unlaunched{.repeat = stages[k].repeat};
        const Stage& stage = is_host_code(source->language) ? unlaunched : stages[k];
        std::vector<std::string> numbers;
        for (const Expression& number : launch_numbers(stage, tuned, source->language))
            numbers.push_back(c.number(number));
        const std::string kernel = k < kernels.size() ? kernels[k] : interpolate(stages[k].function, tuned);
        // A stage that is not launched need not have a geometry.
        body += fmt::format("    if (!{1}_equal({0}, 0)) {1}_fill(&s, &launch[{2}], {3},\n        {4});\n",
                            numbers.back(), prefix_, k, c_string(kernel), joined(numbers, ", "));
    }
    for (const std::string& text : c.untranslated()) {
        if (lists_name(warned_, text)) continue;
        warned_.push_back(text);
        warn(
            fmt::format("the header cannot compute \"{}\", so its winners fit only where they were tuned; a "
                        "bundle has no such limit",
                        printable(shortened(text, 160))));
    }
    return define("int", fmt::format(", {}_tuned_launch* launch", name_),
                  fmt::format("    (void)launch;\n{}{}    return !s.fault{};\n", c.preamble(), body,
                              c.uses_text() ? " && !s.other_text" : ""));
}

std::string HeaderRules::axis_function(std::size_t axis) {
    const Scope tuned = tuned_scope(bundle_.choices.front());
    CExpressions c(prefix_, inputs_, formulas_, tuned);
    const std::string size = c.number(axes_[axis]);
    return define("double", "",
                  fmt::format("    double size;\n{}    size = {};\n    return s.fault ? -1 : size;\n",
                              c.preamble(), size));
}

std::string HeaderRules::define(const std::string& result, const std::string& parameters,
                                const std::string& body) {
    const auto [entry, is_new] =
        names_by_body_.try_emplace(body, fmt::format("{}_rule_{}", prefix_, names_by_body_.size()));
    if (is_new) {
        definitions_ += fmt::format("static inline {} {}({}_state s{}) {{\n{}}}\n\n", result, entry->second,
                                    prefix_, parameters, body);
    }
    return entry->second;
}

}  // namespace tutti::detail
