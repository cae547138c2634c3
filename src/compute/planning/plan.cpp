#include "compute/planning/plan.h"

#include <fmt/core.h>

#include <algorithm>

namespace tutti::detail::compute {
namespace {

std::string product_text(const std::vector<std::string>& factors) {
    std::string text;
    for (const std::string& factor : factors) {
        if (factor != "1") text += (text.empty() ? "" : " * ") + factor;
    }
    return text.empty() ? "1" : text.find(' ') == std::string::npos ? text : "(" + text + ")";
}

std::string joined_conditions(const std::string& first, const std::string& second) {
    return first.empty() ? second : first + " and " + second;
}

class Planner {
public:
    Planner(const Computation& computation, Plan& plan, const Scope& problem)
        : computation_(computation), plan_(plan), problem_(problem) {}

    void add_all() {
        std::vector<Definition>& list = plan_.definitions.list;
        const auto has_kernel = std::mem_fn(&Definition::may_be_stored);
        const bool are_several = std::ranges::count_if(list, has_kernel) > 1;
        for (Definition& definition : list) {
            if (has_kernel(definition)) add_kernels(definition, are_several ? definition.name + "_" : "");
        }
        const auto sure = std::ranges::find(plan_.kernels, "", &Kernel::condition);
        for (Kernel& kernel : plan_.kernels) add_launch(kernel, sure->function);
    }

private:
    void add_kernels(Definition& definition, const std::string& prefix) {
        Kernel kernel{"compute_" + definition.name, definition, pattern_of(plan_.definitions, definition)};
        if (!definition.fusion.empty()) kernel.condition = offer_placements(definition, kernel.pattern);
        if (!definition.is_argument) add_scratch(definition.name, kernel.condition);
        offer_layouts(plan_, kernel, prefix, problem_);
        if (definition.kind == Definition::Kind::scan) {
            add_tile_states(kernel);
        } else if (definition.kind == Definition::Kind::scatter) {
            const Term nothing = identity_of(definition.value.name, definition.value.is_real);
            add_filling(definition.name, nothing, "");
        } else if (kernel.layout.splits != "1" && definition.swept.empty()) {
            return add_with_finish(kernel);
        }
        plan_.kernels.push_back(std::move(kernel));
    }

    /// Returns the condition under which it is stored.
    std::string offer_placements(Definition& definition, const Pattern& pattern) {
        const std::string name = definition.placement =
            plan_.definitions.fresh_name(definition.name + "_place");
        Tunable& tunable = plan_.tunable;
        bool is_fused = definition.prefers_fusion;
        if (definition.fusion == "chip") {
            // One block for each row cannot fill the device if the rows are few and long.
            const std::string length = pattern.varies ? "1" : size_text(pattern.sweeps.back());
            const std::string rows = size_text(pattern.rows);
            const bool has_same_rows =
                std::ranges::none_of(plan_.definitions.list, [&](const Definition& user) {
                    return !user.swept.empty() && user.kind == Definition::Kind::plain;
                });
            const std::string fits = has_same_rows ? "True"
                                     : pattern.lanes_first
                                         ? fmt::format("({} >= 256 or {} <= 8192)", rows, length)
                                         : fmt::format("({} >= 16384 or {} <= 256)", rows, length);
            is_fused = evaluate_truth({fits}, problem_);
            tunable.advice.push_back(fmt::format("{} == 'chip' or not {}", name, fits));
        }
        tunable.parameters.push_back({name, {definition.fusion, std::string("stored")}});
        tunable.baseline.emplace_back(name, is_fused ? definition.fusion : std::string("stored"));
        return name + " == 'stored'";
    }

    void add_scratch(const std::string& name, const std::string& condition) {
        const Array& array = plan_.definitions.arrays.at(name);
        const std::string size = size_text(loops_over(array.shape));
        plan_.tunable.scratch.push_back(
            {name, array.type, condition.empty() ? size : fmt::format("{} if {} else 1", size, condition)});
    }

    std::string add_array(const std::string& wanted, Array array, const std::string& condition) {
        std::string name = plan_.definitions.fresh_name(wanted);
        plan_.definitions.arrays[name] = std::move(array);
        add_scratch(name, condition);
        return name;
    }

    static Terms loops_over(const Terms& shape) {
        Terms loops;
        loops.reserve(shape.size());
        for (const Term& length : shape)
            loops.push_back(loop_over(fmt::format("i#0{}", loops.size()), length));
        return loops;
    }

    void add_filling(const std::string& array, const Term& value, const std::string& condition) {
        const Terms axes = loops_over(plan_.definitions.arrays.at(array).shape);
        const Definition filling{array, array + " starts at " + text_of(value), axes, value,
                                 variables_of(axes)};
        plan_.kernels.push_back(
            {"clear_" + array, filling, {.rows = axes, .tilings = {{.x = axes}}}, {}, condition});
    }

    /// A word for each 32 bits of each tile's value, then one that counts the tiles that have started.
    void add_tile_states(Kernel& kernel) {
        const std::int64_t words =
            bytes_of_fold(scanned_fold(kernel.definition.value), plan_.definitions.real_type) / 4;
        const std::string condition = kernel.layout.splits + " > 1";
        kernel.tile_states =
            add_array(kernel.definition.name + "_tiles",
                      {ElementType::int64, {constant(fmt::format("({} * {} + 1)", words, kernel.blocks()))}},
                      condition);
        add_filling(kernel.tile_states, number(0), condition);
    }

    void add_with_finish(Kernel kernel) {
        const std::string condition = joined_conditions(kernel.condition, kernel.layout.splits + " > 1");
        const std::string name = kernel.definition.name;
        const Terms folds = row_folds(kernel.definition.fused_value, names_of_loops(kernel.pattern.rows));
        kernel.partial_folds = folds.size();
        Terms shape{number(std::ssize(folds)), constant(kernel.layout.splits)};
        for (const Term& axis : kernel.pattern.rows) shape.push_back(axis.stop());
        if (std::ranges::any_of(folds, [](const Term& fold) { return fold.item().is_real; }))
            kernel.real_partials =
                add_array(name + "_partials", {plan_.definitions.real_type, shape}, condition);
        shape[0].whole *= 2;
        if (!std::ranges::all_of(folds, &Term::is_real))
            kernel.whole_partials = add_array(name + "_integers", {ElementType::int64, shape}, condition);
        plan_.kernels.push_back(kernel);

        // Lanes for all the splits, but no fewer than leave a thread for each of a few rows.
        const std::string rows = size_text(kernel.pattern.rows);
        const std::string lanes =
            fmt::format("min({0}, 256 if {1} < 64 else 32 if {1} < 4096 else 8)", kernel.layout.splits, rows);
        kernel.function = "finish_" + name;
        kernel.pattern = {.rows = kernel.pattern.rows, .tilings = {{.x = kernel.pattern.rows}}};
        kernel.layout = {.lanes = lanes,
                         .unroll = fmt::format("min(16, {} // {})", kernel.layout.splits, lanes)};
        kernel.condition = condition;
        kernel.finishes = true;
        plan_.kernels.push_back(std::move(kernel));
    }

    /// What it may read, wherever the intermediates are.
    void collect_arguments(const Term& value, NameSet& names) const {
        visit_parts(value, [&](const Term& part, const Place&) {
            if ((!part.is_element() && part.kind != Term::Kind::scalar) || !names.insert(part.name).second)
                return;
            for (const Definition& other : plan_.definitions.list) {
                if (other.name == part.name && !other.fusion.empty()) collect_arguments(other.value, names);
            }
        });
    }

    /// A launch that does not run still needs a function that exists.
    void add_launch(Kernel& kernel, const std::string& stand_in) {
        NameSet names{kernel.definition.name, kernel.real_partials, kernel.whole_partials,
                      kernel.tile_states};
        collect_arguments(kernel.definition.value, names);
        for (const Operand& operand : computation_.operands) {
            if (names.contains(operand.name)) kernel.arguments.push_back(operand.name);
        }
        for (const Tunable::Scratch& scratch : plan_.tunable.scratch) {
            if (names.contains(scratch.name)) kernel.arguments.push_back(scratch.name);
        }
        const std::string function =
            kernel.condition.empty()
                ? kernel.function
                : fmt::format("{{'{}' if {} else '{}'}}", kernel.function, kernel.condition, stand_in);
        plan_.tunable.launches.push_back(
            {function, kernel.blocks(), kernel.layout.threads, kernel.condition, kernel.arguments});
    }

    const Computation& computation_;
    Plan& plan_;
    const Scope& problem_;
};

}  // namespace

std::string size_text(const Terms& loops) {
    std::vector<std::string> lengths;
    lengths.reserve(loops.size());
    for (const Term& loop : loops) {
        const std::string text = text_of(loop.stop());
        lengths.push_back(loop.stop().parts.empty() ? text : "(" + text + ")");
    }
    return product_text(lengths);
}

std::string divided_up(const std::string& amount, const std::string& part) {
    return amount == "1" || part == "1" ? amount : fmt::format("(({} - 1) // {} + 1)", amount, part);
}

std::int64_t bytes_of_fold(const Term& fold, ElementType real_type) {
    return fold.is_real ? static_cast<std::int64_t>(size_of(real_type)) : fold.wraps ? 4 : 8;
}

std::string Kernel::threads_x() const {
    const std::string others = product_text({layout.lanes, layout.threads_y});
    if (others == layout.threads) return "1";
    return others == "1" ? layout.threads : fmt::format("({} // {})", layout.threads, others);
}

std::string Kernel::count_x() const {
    return product_text({layout.items, pattern.lanes_first ? "1" : layout.vector});
}

std::string Kernel::sweep_count() const {
    return product_text({layout.unroll, pattern.lanes_first ? layout.vector : "1"});
}

std::string Kernel::length(Terms Tiling::*axis) const {
    const Tiling& first = pattern.tilings.front();
    const std::string usual = size_text(first.*axis);
    const std::string other = size_text(pattern.tilings.back().*axis);
    return usual == other ? other
                          : fmt::format("({} if {} == '{}' else {})", usual, layout.order, first.name, other);
}

std::string Kernel::blocks() const {
    return product_text({divided_up(length(&Tiling::x), product_text({threads_x(), count_x()})),
                         divided_up(length(&Tiling::y), product_text({layout.threads_y, layout.items_y})),
                         divided_up(length(&Tiling::z), layout.items_z), layout.splits});
}

Plan plan_of(const Computation& computation, const Scope& problem) {
    Formulas formulas = read_formulas(computation);
    check_sizes(computation, formulas, problem);
    Plan plan{definitions_of(computation, std::move(formulas))};
    find_fusions(plan.definitions);
    Planner(computation, plan, problem).add_all();
    return plan;
}

Tunable tunable_of(const Computation& computation, const Scope& problem) {
    return plan_of(computation, problem).tunable;
}

}  // namespace tutti::detail::compute
