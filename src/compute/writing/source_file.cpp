#include "compute/writing/source_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "compute/writing/kernel_writer.h"

namespace tutti::detail::compute {
namespace {

std::string parameter_list(const Computation& computation, const SourceFile& file, const Kernel& kernel) {
    const NameSet written{kernel.definition.name, kernel.real_partials, kernel.whole_partials,
                          kernel.tile_states};
    std::string text;
    for (const std::string& name : kernel.arguments) {
        text += text.empty() ? "\n        " : ",\n        ";
        if (const auto array = file.plan.definitions.arrays.find(name);
            array != file.plan.definitions.arrays.end()) {
            text += fmt::format("GLOBAL {}{}* RESTRICT ", written.contains(name) ? "" : "const ",
                                c_type_of(array->second.type));
        } else {
            text += c_type_of(std::ranges::find(computation.operands, name, &Operand::name)->type) + " ";
        }
        text += file.argument_names.at(name);
    }
    return text;
}

std::string kernel_text(const Computation& computation, SourceFile& file, const Kernel& kernel) {
    KernelWriter writer(file, kernel);
    switch (kernel.definition.kind) {
        case Definition::Kind::plain:
            write_fold_kernel(writer);
            break;
        case Definition::Kind::scan:
            write_scan_kernel(writer);
            break;
        case Definition::Kind::scatter:
            write_scatter_kernel(writer);
    }
    file.names.leave_kernel();
    return fmt::format("{}\nKERNEL void LAUNCH_BOUNDS({}, 1, 1) {}({}) {{\n{}{}}}\n",
                       c_comment(kernel.definition.text), writer.threads, kernel.function,
                       parameter_list(computation, file, kernel), writer.declarations.text(),
                       writer.code.text());
}

}  // namespace

SourceFile::SourceFile(const Computation& computation, const Scope& configuration)
    : scope(configuration),
      plan(plan_of(computation, configuration)),
      real(c_type_of(plan.definitions.real_type)) {
    for (const Kernel& kernel : plan.kernels) {
        for (const std::string& name : kernel.arguments) {
            if (!argument_names.contains(name)) argument_names[name] = names.global(name);
        }
    }
    for (const auto& [name, array] : plan.definitions.arrays) {
        std::vector<std::int64_t>& shape = shapes[name];
        for (const Term& length : array.shape) shape.push_back(amount(text_of(length)));
    }
}

std::int64_t SourceFile::amount(const std::string& expression) const {
    return evaluate_integer({expression}, scope);
}

Term SourceFile::specialised(Term term) const {
    const auto is_integer = [](const Term& part) { return part.kind == Term::Kind::number && !part.is_real; };
    const auto is_empty = [&](const Term& loop) {
        return loop.is_loop() && is_integer(loop.stop()) && loop.stop().whole <= 0;
    };
    return rewritten(std::move(term), [&](Term part) {
        if (part.kind == Term::Kind::constant)
            return part.is_real ? real_number(evaluate_number({part.name}, scope))
                                : number(amount(part.name));
        if (part.is_fold() && std::ranges::any_of(part.parts, is_empty))
            return identity_of(part.name, part.is_real);
        if (part.kind != Term::Kind::operation || part.is_real ||
            !std::ranges::all_of(part.parts, is_integer))
            return part;
        try {
            return number(amount(text_of(part)));
        } catch (const InputError&) {
            return part;  // Such as a division by zero in a branch that is not taken.
        }
    });
}

Terms SourceFile::specialised(Terms terms) const {
    for (Term& term : terms) term = specialised(std::move(term));
    return terms;
}

Term SourceFile::value_of(const Definition& definition) const {
    Term value = definition.value;
    const std::vector<Definition>& all = plan.definitions.list;
    for (auto it = all.rbegin(); it != all.rend(); ++it) {
        if (!it->fusion.empty() &&
            (it->placement.empty() || to_text(scope.values.at(it->placement)) != "stored"))
            value = with_fused(std::move(value), *it, it->value);
    }
    return specialised(std::move(value));
}

Term SourceFile::flat_index(const Term& read) const {
    const std::vector<std::int64_t>& shape = shapes.at(read.name);
    Term index = number(0);
    for (std::size_t k = 0; k < shape.size(); ++k)
        index = operation("+", {operation("*", {index, number(shape[k])}), read.parts[k]});
    return index;
}

std::string kernel_source(const Computation& computation, const Scope& configuration) {
    SourceFile file(computation, configuration);
    std::string kernels;
    for (const Kernel& kernel : file.plan.kernels) {
        if (kernel.condition.empty() || file.amount(kernel.condition) != 0)
            kernels += (kernels.empty() ? "" : "\n") + kernel_text(computation, file, kernel);
    }
    return "#include \"tutti_prelude.h\"\n\n" + file.functions.text() + kernels;
}

}  // namespace tutti::detail::compute
