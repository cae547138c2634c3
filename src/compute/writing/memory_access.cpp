#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "compute/language/linear.h"
#include "compute/writing/kernel_writer.h"

namespace tutti::detail::compute {
namespace {

/// Whether working it out can do no harm where the formula does not.
bool is_harmless(const Term& index) {
    if (index.is_element() || index.is_fold()) return false;
    if ((index.is("//") || index.is("%")) && (!is_fixed(index.parts[1]) || index.parts[1].is_whole(0)))
        return false;
    return std::ranges::all_of(index.parts, is_harmless);
}

Term clamped(Term read, const std::vector<std::int64_t>& shape) {
    for (std::size_t k = 0; k < shape.size(); ++k)
        read.parts[k] =
            operation("min", {operation("max", {read.parts[k], number(0)}), number(shape[k] - 1)});
    return read;
}

}  // namespace

std::optional<KernelWriter::VectorAccess> KernelWriter::vector_access(const Term& read,
                                                                      const Axis& axis) const {
    if (!axis.is_aligned() || !std::has_single_bit<std::uint64_t>(axis.run)) return std::nullopt;
    const Term& loop = axis.loops.back();
    const auto is_steady = [&](const Linear::Multiple& part) {
        return part.factor % axis.run == 0 &&
               !uses_any(part.term, is_harmless(part.term) ? NameSet{loop.name} : names_of_loops(axis.loops));
    };
    std::int64_t size = 1;
    for (const std::int64_t length : file.shapes.at(read.name)) size *= length;
    Intervals intervals = scalars.intervals;
    for (std::int64_t turn = 1; turn < 2 * axis.run; ++turn) {
        const std::int64_t shift = turn % 2 == 0 ? turn / 2 : -(turn / 2);
        if (shift < 0 && size % axis.run != 0) continue;
        // The lanes that come from the vector are this far from the ends, where a border may clamp or wrap.
        intervals[loop.name] = {std::max<std::int64_t>(0, -shift),
                                loop.stop().whole - 1 - std::max<std::int64_t>(0, shift)};
        Linear start(without_idle_bounds(file.flat_index(read), intervals));
        start.offset -= shift;
        if (start.take(loop.name) != 1 || start.offset % axis.run != 0 ||
            !std::ranges::all_of(start.multiples, is_steady))
            continue;
        start.add(variable(loop.name), 1);
        return VectorAccess{start.term(), shift};
    }
    return std::nullopt;
}

const Axis* KernelWriter::order_for(const Term& read, Axes& axes, bool may_shift) const {
    for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
        const std::optional<VectorAccess> access = vector_access(read, **axis);
        if (!access || (access->shift != 0 && !may_shift)) continue;
        std::rotate(axis, axis + 1, axes.end());
        return axes.back();
    }
    return nullptr;
}

Registers KernelWriter::reserve_for(const Term& read, const Axes& axes) {
    Axes used = axes;
    std::erase_if(used, [&](const Axis* axis) { return !uses_any(read, names_of_loops(axis->loops)); });
    order_for(read, used, true);
    return reserve(read.name + "_in", c_type_of(read.type), std::move(used));
}

void KernelWriter::preload(const Term& term, const Axes& axes, bool is_certain) {
    const NameSet known = variables_of(axes);
    visit_parts(term, [&](const Term& read, const Place& place) {
        if (!read.is_element() || scalars.holds(read) || !uses_only(read, known)) return;
        // What a condition guards is loaded all the same, from the nearest element that exists.
        const bool is_needed = is_certain && place.is_certain();
        if (!is_needed && !std::ranges::all_of(read.parts, is_harmless)) return;
        const Term valid = is_needed ? read : clamped(read, file.shapes.at(read.name));
        const Registers registers = reserve_for(valid, axes);
        load(valid, registers);
        scalars.held[text_of(read)] = scalars.from_memory(registers.text(), read.type);
    });
}

void KernelWriter::load(const Term& read, const Registers& registers) {
    const auto access = registers.axes.empty() ? std::nullopt : vector_access(read, *registers.axes.back());
    if (access)
        return each(
            registers.axes, [&] { load_run(read, registers, *access); }, true);
    each(registers.axes, [&] { code.assign(registers.text(), scalars.place_of(read)); });
}

void KernelWriter::load_run(const Term& read, const Registers& registers, const VectorAccess& access) {
    const Axis& axis = *registers.axes.back();
    const auto load_into = [&](const std::string& place) {
        code.add(fmt::format("{}({}, &{}[{}]);", file.functions.vector_load(read.type, axis.run), place,
                             file.argument_names.at(read.name), scalars.index(access.start)));
    };
    if (access.shift == 0) return load_into("&" + registers.text());
    const std::string near = file.names.local("near");
    code.add(fmt::format("{} {}[{}];", c_type_of(read.type), near, axis.run));
    load_into(near);
    const std::string& position = axis.loops.back().name;
    const std::string row = registers.text().substr(0, registers.text().rfind('['));
    for (std::int64_t k = 0; k < axis.run; ++k) {
        const std::int64_t source = k + access.shift;
        const Term alone = substituted(read, {{position, plus(variable(position), number(k))}});
        code.add(fmt::format("{}[{}] = {};", row,
                             c_sum(axis.is_in_loop() ? axis.item : "", std::to_string(k)),
                             source >= 0 && source < axis.run ? fmt::format("{}[{}]", near, source)
                                                              : scalars.place_of(alone)));
    }
}

void KernelWriter::store(const Term& place, const Term& value, const Axes& axes, const std::string& guard) {
    const auto write_guarded = [&](const std::string& statement) {
        const std::string test = c_and(guard, guard_of(axes));
        code.add(test.empty() ? statement : fmt::format("if ({}) {}", test, statement));
    };
    const auto stored = [&] {
        const bool wraps =
            !is_floating(place.type) && place.type != ElementType::boolean && size_of(place.type) <= 4;
        return scalars.to_memory(scalars.write(value, wraps), place.type);
    };
    Axes ordered = axes;
    const Axis* along = order_for(place, ordered, false);
    const auto access = along == nullptr ? std::nullopt : vector_access(place, *along);
    if (!access)
        return each(axes, [&] { write_guarded(fmt::format("{} = {};", scalars.place_of(place), stored())); });
    const Registers results = reserve(place.name + "_out", c_type_of(place.type), ordered);
    each(ordered, [&] { code.assign(results.text(), stored()); });
    const auto store_run = [&] {
        write_guarded(fmt::format("{}(&{}[{}], &{});", file.functions.vector_store(place.type, along->run),
                                  file.argument_names.at(place.name), scalars.index(access->start),
                                  results.text()));
    };
    each(ordered, store_run, true);
}

}  // namespace tutti::detail::compute
