#include "compute/writing/axis.h"

#include <fmt/core.h>

#include "compute/writing/c_text.h"

namespace tutti::detail::compute {

bool Axis::is_aligned() const {
    return run > 1 && length > 0 && !loops.empty() && loops.back().stop().whole % run == 0;
}

std::string Axis::offset() const {
    if (!is_in_loop()) return "";
    if (threads == 1 || count == run) return item;
    if (run == 1 || state == State::at_run) return c_times(item, threads);
    return fmt::format("{0} / {1} * {2} + {0} % {1}", item, run, threads * run);
}

std::string Axis::local_position() const { return or_zero(c_sum(c_times(thread, run), offset())); }

std::string Axis::valid_position() const {
    std::string position = or_zero(c_sum(first, offset()));
    if (!overhangs) return position;
    if (length == 0) return fmt::format("min({}, {} - 1)", position, stop);
    if (!is_aligned() || state == State::at_run)
        return fmt::format("min({}, {})", position, length - (is_aligned() ? run : 1));
    const std::string run_start = count == run ? "" : fmt::format("{} / {} * {}", item, run, threads * run);
    return fmt::format("min({}, {}) + {} % {}", or_zero(c_sum(first, run_start)), length - run, item, run);
}

std::string Axis::guard() const {
    return overhangs ? fmt::format("{} < {}", or_zero(c_sum(first, offset())), stop) : "";
}

NameSet variables_of(const Axes& axes) {
    NameSet names;
    for (const Axis* axis : axes) names.merge(names_of_loops(axis->loops));
    return names;
}

std::string guard_of(const Axes& axes) {
    std::string guard;
    for (const Axis* axis : axes) guard = c_and(guard, axis->guard());
    return guard;
}

std::string Registers::text() const {
    std::string text = name;
    for (const Axis* axis : axes) {
        if (axis->count > 1) text += "[" + (axis->is_in_loop() ? axis->item : "0") + "]";
    }
    return text;
}

}  // namespace tutti::detail::compute
