#include "compute/writing/kernel_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tutti::detail::compute {
namespace {

std::string axis_name(const Axis& axis) {
    std::string name;
    for (const Term& loop : axis.loops) name += unmarked(loop.name);
    return name.empty() ? "row" : name;
}

}  // namespace

KernelWriter::KernelWriter(SourceFile& source, const Kernel& planned)
    : file(source),
      kernel(planned),
      scalars(source, code),
      threads(file.amount(kernel.layout.threads)),
      splits(file.amount(kernel.layout.splits)),
      lanes{file.amount(kernel.layout.lanes)},
      thread(file.names.local("thread")) {
    const Layout& layout = kernel.layout;
    const Pattern& pattern = kernel.pattern;
    if (threads < lanes.count * file.amount(layout.threads_y))
        throw InputError(fmt::format("{} has too few threads for its lanes and rows", kernel.function));
    const bool is_first =
        layout.order.empty() || to_text(file.scope.values.at(layout.order)) == pattern.tilings[0].name;
    const Tiling& tiling = pattern.tilings[is_first ? 0 : 1];
    const std::int64_t count_y = file.amount(layout.items_y);
    const std::int64_t count_z = file.amount(layout.items_z);
    z = axis_over(file.specialised(tiling.z), 1, count_z, 1);
    y = axis_over(file.specialised(tiling.y), file.amount(layout.threads_y), count_y,
                  std::min<std::int64_t>(count_y, 4));
    x = axis_over(file.specialised(tiling.x), file.amount(kernel.threads_x()), file.amount(kernel.count_x()),
                  pattern.lanes_first ? 1 : file.amount(layout.vector));
    if (!pattern.lanes_first) lanes.stride = threads / lanes.count;
    code.define(thread, "THREAD_ID_X");
}

void KernelWriter::enter_rows(const std::string& block) {
    const std::int64_t below = kernel.pattern.lanes_first ? lanes.count : 1;
    x.thread = c_digit(thread, below, x.threads, threads);
    y.thread = c_digit(thread, below * x.threads, y.threads, threads);
    if (lanes.count > 1)
        code.define(lane = file.names.local("lane"), c_digit(thread, lanes.stride, lanes.count, threads));
    const std::int64_t blocks = file.amount(kernel.blocks());
    std::int64_t unit = 1;
    for (Axis* axis : {&x, &y, &z}) {
        const std::int64_t tiles = (axis->length - 1) / axis->span() + 1;
        move_to(*axis, c_times(c_digit(block, unit, tiles, blocks), axis->span()));
        unit *= tiles;
    }
    if (splits > 1) code.define(split = file.names.local("split"), c_digit(block, unit, splits, blocks));
}

Axis KernelWriter::axis_over(Terms loops, std::int64_t sharing_threads, std::int64_t count,
                             std::int64_t run) {
    Axis axis{.loops = std::move(loops), .threads = sharing_threads, .count = count, .run = run};
    for (const Term& loop : axis.loops) {
        scalars.name_of_loop(loop);
        axis.length *= loop.stop().kind == Term::Kind::number ? loop.stop().whole : 0;
    }
    axis.stop = std::to_string(axis.length);
    axis.overhangs = axis.length == 0 ? axis.span() > 1 : axis.length % axis.span() != 0;
    if (count > 1) axis.item = file.names.local("k" + axis_name(axis));
    return axis;
}

Axis KernelWriter::swept_axis(Terms loops, std::int64_t run) {
    Axis axis = axis_over(std::move(loops), lanes.count, file.amount(kernel.sweep_count()), run);
    axis.thread = lane;
    return axis;
}

void KernelWriter::move_to(Axis& axis, const std::string& origin) {
    axis.origin = origin;
    axis.first = c_sum(origin, c_times(axis.thread, axis.run));
    if (axis.first.find(' ') != std::string::npos && (axis.count > 1 || axis.overhangs)) {
        const std::string name = file.names.local(axis_name(axis) + "_first");
        code.define(name, std::exchange(axis.first, name));
    }
    if (axis.count > 1) return;
    axis.state = Axis::State::at_item;
    define_variables(axis);
}

void KernelWriter::define_variables(const Axis& axis) {
    if (axis.loops.size() == 1)
        return code.define(scalars.name_of_loop(axis.loops[0]), axis.valid_position());
    const std::string position = file.names.local(axis_name(axis));
    code.define(position, axis.valid_position());
    std::int64_t unit = axis.length;
    for (const Term& loop : axis.loops) {
        unit /= loop.stop().whole;
        code.define(scalars.name_of_loop(loop), c_digit(position, unit, loop.stop().whole, axis.length));
    }
}

void KernelWriter::sweep(Axis& axis, std::int64_t blocks, const Body& body) {
    const std::string start = blocks > 1 ? c_times(split, axis.span()) : "";
    if (!takes_turns(axis, blocks)) {
        axis.overhangs = axis.length != blocks * axis.span();
        if (!std::exchange(axis.is_placed, true)) move_to(axis, start);
        return body();
    }
    if (axis.length == 0)
        code.define(axis.stop = file.names.local(axis_name(axis) + "_stop"),
                    scalars.index(axis.loops[0].stop()));
    const std::map<std::string, Scalar> outer = scalars.held;
    const std::string tile = file.names.local(axis_name(axis) + "_tile");
    // A short window, as in a convolution, is best seen whole by the compiler.
    const bool is_short =
        axis.length > 0 && axis.length * x.count * y.count * z.count <= 512 && axis.threads * blocks == 1;
    code.add(is_short ? unroll_pragma(!declarations.text().empty()) : "#pragma unroll 1");
    code.open(fmt::format("for (int {0} = {1}; {0} < {2}; {0} += {3})", tile, or_zero(start), axis.stop,
                          blocks * axis.span()));
    move_to(axis, tile);
    body();
    code.close();
    axis.state = Axis::State::outside;
    scalars.held = outer;
}

void KernelWriter::each(const Axes& axes, const Body& body, bool by_runs) {
    Axes entered;
    for (Axis* axis : axes) {
        if (axis->state != Axis::State::outside) continue;
        const bool in_runs = by_runs && axis == axes.back();
        axis->state = in_runs ? Axis::State::at_run : Axis::State::at_item;
        if (axis->is_in_loop()) {
            code.open_unrolled(axis->item, axis->count, in_runs ? axis->run : 1);
        } else {
            code.open("");
        }
        define_variables(*axis);
        entered.push_back(axis);
    }
    body();
    code.close(entered.size());
    for (Axis* axis : entered) axis->state = Axis::State::outside;
}

Registers KernelWriter::reserve(const std::string& wanted, const std::string& type, Axes axes) {
    Registers registers{file.names.local(wanted), std::move(axes)};
    std::string sizes;
    for (const Axis* axis : registers.axes) sizes += axis->count > 1 ? fmt::format("[{}]", axis->count) : "";
    code.add(fmt::format("{} {}{};", type, registers.name, sizes));
    return registers;
}

std::string KernelWriter::share(const std::string& wanted, const std::string& type,
                                const std::string& sizes) {
    std::string name = file.names.local(wanted);
    declarations.add(fmt::format("SHARED {} {}{} __attribute__((aligned(16)));", type, name, sizes));
    return name;
}

std::string KernelWriter::room_for(const std::string& type) {
    const auto [entry, is_new] = rooms_.try_emplace(type);
    if (is_new) entry->second = share(type + "_room", type, fmt::format("[{}]", threads));
    return entry->second;
}

}  // namespace tutti::detail::compute
