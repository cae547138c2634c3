#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "compute/tunable.h"
#include "job/problem.h"
#include "job/sections.h"

namespace tutti::detail {
namespace {

std::vector<compute::WrittenFormula> written_formulas(const Node& table) {
    std::vector<compute::WrittenFormula> formulas;
    for (const Node& entry : table.entries())
        formulas.push_back({{entry.key, entry.origin}, entry.expression()});
    if (formulas.empty()) table.fail("[compute] has no formula, such as \"y[i]\" = \"2 * x[i]\"");
    return formulas;
}

/// An array that has a formula is written, even if it does not say so.
Node with_implied_access(Node root, const std::vector<compute::WrittenFormula>& formulas) {
    std::vector<std::string> targets;
    targets.reserve(formulas.size());
    for (const auto& formula : formulas) targets.push_back(compute::target_name(formula.target));
    const auto section = std::ranges::find(root.children, "arguments", &Node::key);
    if (section == root.children.end() || !section->is_list()) return root;
    for (Node& table : section->children) {
        if (!lists_name(targets, table.at("name").text()) || table.find("size") == nullptr ||
            table.find("access") != nullptr)
            continue;
        const bool has_contents = table.find("fill") != nullptr || table.find("file") != nullptr;
        table.add("access", std::string(has_contents ? "read_write" : "write"), Origin(table.origin));
    }
    return root;
}

compute::Operand operand_of(const Argument& argument, const Job& job) {
    const ElementType type = argument.type;
    const bool is_short_float = is_floating(type) && size_of(type) < (argument.is_scalar() ? 4 : 2);
    if (!argument.has_plain_type() || argument.lanes > 1 || is_complex(type) || type == ElementType::uint64 ||
        is_short_float) {
        fail_at(argument.origin,
                fmt::format("'{}': formulas take bool, integers but uint64, float32, float64, and arrays of "
                            "float16 or bfloat16",
                            argument.name));
    }
    if (argument.memory != Memory::global || !argument.symbol.empty())
        fail_at(argument.origin, fmt::format("'{}': formulas take global memory only", argument.name));
    const bool passes_its_namesake = argument.value.size() == 1 && argument.value[0].text == argument.name;
    if (lists_name(names_of(job.constants), argument.name) && !passes_its_namesake)
        fail_at(argument.origin, fmt::format("'{}' names an argument, and a constant too", argument.name));
    for (const Expression& axis : argument.shape) check_names(axis, names_of(job.constants));
    return {argument.name,
            argument.origin,
            type,
            argument.shape,
            argument.access != Access::read,
            argument.access == Access::read_write || argument.fill.kind != Contents::Kind::none};
}

/// A constant is real in all problems if it is in one.
NamedValues typical_constants(const std::vector<NamedValues>& problems) {
    NamedValues constants = problems.front();
    for (const NamedValues& problem : problems) {
        for (std::size_t k = 0; k < constants.size(); ++k) {
            if (std::holds_alternative<double>(problem[k].second)) constants[k] = problem[k];
        }
    }
    return constants;
}

void add_launches(const compute::Tunable& tunable, const Origin& origin, Job& job) {
    for (const LanguageTraits* traits : all_languages(&LanguageTraits::has_prelude))
        job.kernel.sources.push_back({traits->language});
    for (const auto& [name, type, size] : tunable.scratch) {
        job.arguments.push_back({.name = name,
                                 .origin = origin,
                                 .type = type,
                                 .shape = {{size, origin}},
                                 .access = Access::scratch,
                                 .is_passed = false});
    }
    const Expression one{"1", origin};
    for (const compute::Tunable::Launch& launch : tunable.launches) {
        Stage& stage = job.kernel.stages.emplace_back(Stage{.function = {launch.function, origin},
                                                            .problem_size = {{launch.blocks, origin}},
                                                            .block = {{launch.threads, origin}, one, one},
                                                            .grid_div = {one}});
        if (!launch.condition.empty())
            stage.repeat = {fmt::format("1 if {} else 0", launch.condition), origin};
        for (const std::string& name : launch.arguments)
            stage.arguments.push_back(std::ranges::find(job.arguments, name, &Argument::name) -
                                      job.arguments.begin());
    }
}

/// Advice never rules out the baseline, which has to serve at every size.
void add_advice(const Expression& advice, Job& job) {
    std::vector<std::string> as_baseline;
    for (const std::string& name : names_in(advice)) {
        if (const Value* value = find_value(job.baseline, name))
            as_baseline.push_back(name + " == " + python_literal(*value));
    }
    if (!as_baseline.empty())
        job.restrictions.push_back({advice.text + " or " + join(as_baseline, " and "), advice.origin});
}

void add_space(const compute::Tunable& tunable, const Node* table, const Origin& origin, Job& job) {
    job.parameters = tunable.parameters;
    job.passing.assign(job.parameters.size(), Passing::none);
    job.baseline = tunable.baseline;
    job.baseline_origin = origin;
    if (table != nullptr) read_space_table(*table, job);
    for (const std::string& rule : tunable.restrictions) job.restrictions.push_back({rule, origin});
    for (const std::string& advice : tunable.advice) add_advice({advice, origin}, job);
}

}  // namespace

void read_compute(const Node& root, Job& job, const NamedValues& pinned) {
    root.refuse({"kernel", "stages", "parameters", "types", "application"},
                "cannot go with [compute], from which tutti makes the kernels and their parameters");
    const Node& table = root.at("compute");
    compute::Computation computation{written_formulas(table)};
    Node rest = with_implied_access(root, computation.formulas);
    std::erase_if(rest.children, [](const Node& section) { return section.key == "space"; });
    read_space(rest, job, pinned);
    read_arguments(rest, job);
    for (const Argument& argument : job.arguments) computation.operands.push_back(operand_of(argument, job));
    if (std::ranges::none_of(job.arguments, &Argument::is_output))
        table.fail("no formula gives an output: list the array that you want among the [[arguments]]");
    const std::vector<NamedValues> problems = problems_of(job);
    computation.constants = typical_constants(problems);

    const compute::Tunable tunable = compute::tunable_of(computation, Scope().add(problems.front()));
    add_launches(tunable, table.origin, job);
    add_space(tunable, root.find("space"), table.origin, job);
    job.compute = std::move(computation);
    // With several kernels, the space is the product of theirs, which nobody should wait for.
    const Node* search = root.find("search");
    const auto is_given = [&](const char* key) { return search != nullptr && search->find(key) != nullptr; };
    if (std::ranges::none_of(std::array{"strategy", "command", "max_evaluations", "fraction", "time_limit",
                                        "stagnation", "converge"},
                             is_given))
        job.search.converge = SearchSettings::usual_sureness;
}

}  // namespace tutti::detail
