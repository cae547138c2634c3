#include "compute/writing/staging.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace tutti::detail::compute {

Staging::Staging(KernelWriter& writer, const Term& term, Axis& outer, std::int64_t padding)
    : writer_(writer), outer_(outer) {
    if (writer.file.amount(writer.kernel.layout.staged) == 0 || outer.length == 0 ||
        !std::has_single_bit<std::uint64_t>(outer.span()))
        return;
    const bool turns_rows = &outer == &writer.y;
    std::int64_t room = shared_budget;
    NameSet seen;
    visit_parts(term, [&](const Term& read, const Place& place) {
        const auto is_indirect = [](const Term& index) {
            return contains(index, Term::Kind::element) || contains(index, Term::Kind::fold);
        };
        if (!read.is_element() || !place.is_certain() || place.is_in_index ||
            std::ranges::any_of(read.parts, is_indirect) || !uses_any(read, names_of_loops(outer.loops)) ||
            (turns_rows && !runs_along(read, outer.loops[0].name)))
            return;
        for (Axis* inner : {&writer.x, &writer.y}) {
            Axes known{&outer, inner};
            if (writer.z.count == 1) known.push_back(&writer.z);
            const auto bytes = static_cast<std::int64_t>(outer.span() * inner->span() * size_of(read.type));
            if (inner == &outer || !uses_any(read, names_of_loops(inner->loops)) ||
                !uses_only(read, variables_of(known)) || bytes >= room || !seen.insert(text_of(read)).second)
                continue;
            room -= bytes + static_cast<std::int64_t>(outer.span() * padding * size_of(read.type));
            add(read, *inner, padding);
        }
    });
}

void Staging::add(const Term& read, Axis& inner, std::int64_t padding) {
    Tile& tile = tiles_.emplace_back(Tile{read, &inner});
    const bool runs_outer = runs_along(read, outer_.loops.back().name);
    const Axis& fast = runs_outer ? outer_ : inner;
    const Axis& slow = runs_outer ? inner : outer_;
    const std::int64_t threads = writer_.threads;
    const std::int64_t run = std::min(fast.span(), static_cast<std::int64_t>(16 / size_of(read.type)));
    const std::int64_t across = std::min(threads, fast.span() / run);
    const std::int64_t down = std::min(threads / across, slow.span());
    Axis& fast_copy = runs_outer ? tile.outer_copy : tile.inner_copy;
    Axis& slow_copy = runs_outer ? tile.inner_copy : tile.outer_copy;
    fast_copy = writer_.axis_over(fast.loops, across, fast.span() / across, run);
    slow_copy = writer_.axis_over(slow.loops, down, slow.span() / down, 1);
    fast_copy.thread = c_digit(writer_.thread, 1, across, threads);
    slow_copy.thread = c_digit(writer_.thread, across, down, threads);
    tile.inner_copy.first = c_sum(inner.origin, c_times(tile.inner_copy.thread, tile.inner_copy.run));
    tile.busy_threads = across * down;
    tile.shared = writer_.share(read.name + "_tile", c_type_of(read.type),
                                fmt::format("[{}][{}]", outer_.span(), inner.span() + padding));
    tile.registers = writer_.reserve_for(read, {&slow_copy, &fast_copy});
}

void Staging::fetch(const std::string& origin) {
    for (Tile& tile : tiles_) {
        tile.outer_copy.first = c_sum(origin, c_times(tile.outer_copy.thread, tile.outer_copy.run));
        tile.outer_copy.overhangs |= outer_.length < writer_.splits * outer_.span();
        writer_.load(tile.read, tile.registers);
    }
}

void Staging::deposit() {
    CLines& code = writer_.code;
    for (Tile& tile : tiles_) {
        const bool some_idle = tile.busy_threads < writer_.threads;
        if (some_idle) code.open(fmt::format("if ({} < {})", writer_.thread, tile.busy_threads));
        writer_.each(tile.registers.axes, [&] {
            code.add(fmt::format("{}[{}][{}] = {};", tile.shared, tile.outer_copy.local_position(),
                                 tile.inner_copy.local_position(), tile.registers.text()));
        });
        code.close(some_idle ? 1 : 0);
        const std::string place =
            fmt::format("{}[{}][{}]", tile.shared, outer_.local_position(), tile.inner->local_position());
        writer_.scalars.held[text_of(tile.read)] = writer_.scalars.from_memory(place, tile.read.type);
    }
    if (!empty()) code.add("BARRIER();");
}

}  // namespace tutti::detail::compute
