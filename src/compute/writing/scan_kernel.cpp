#include <fmt/core.h>

#include "compute/writing/kernel_writer.h"

namespace tutti::detail::compute {
namespace {

/// Writes a scan that reads each item once. A block scans a tile in registers. It gets the total of the
/// earlier tiles from its own earlier turns or, if the blocks are chained, from the blocks before it.
class ScanKernel {
public:
    explicit ScanKernel(KernelWriter& writer)
        : writer_(writer),
          file_(writer.file),
          kernel_(writer.kernel),
          code_(writer.code),
          value_(file_.value_of(kernel_.definition)),
          fold_(scanned_fold(value_)) {}

    void write() {
        writer_.enter_rows(is_chained() ? draw_ticket() : "BLOCK_ID_X");
        const bool interleaves = kernel_.pattern.lanes_first && writer_.lanes.count > 1;
        axis_ = writer_.swept_axis(
            file_.specialised(kernel_.pattern.sweeps.front()),
            file_.amount(kernel_.pattern.lanes_first ? kernel_.layout.vector : kernel_.sweep_count()));
        runs_ = interleaves ? axis_.count / axis_.run : 1;
        combiner_ = writer_.scalars.combiner_of(fold_);
        carry_ = declare("carry");
        writer_.preload(value_, writer_.rows());
        writer_.sweep(axis_, writer_.splits, [&] { write_tile(); });
    }

private:
    bool is_chained() const { return writer_.splits > 1; }
    std::string states() const { return file_.argument_names.at(kernel_.tile_states); }

    std::string declare(const std::string& wanted) {
        std::string name = file_.names.local(wanted);
        code_.add(fmt::format("{} {} = {};", combiner_.type, name, combiner_.identity()));
        return name;
    }

    std::string draw_ticket() {
        const std::string ticket = writer_.share("ticket", "int", "[1]");
        code_.remark(
            "Blocks take tiles in the order in which they start, so none waits for one that has not.");
        code_.add(fmt::format("if ({} == 0) {}[0] = ATOMIC_ADD((GLOBAL int*)&{}[{}], 1);", writer_.thread,
                              ticket, states(), file_.shapes.at(kernel_.tile_states)[0] - 1));
        code_.add("BARRIER();");
        std::string block = file_.names.local("block");
        code_.define(block, ticket + "[0]");
        return block;
    }

    void write_tile() {
        const Axes axes = writer_.rows_and(axis_);
        writer_.preload(value_, axes);
        code_.remark("Scan each of this thread's runs.");
        const std::int64_t run = axis_.count / runs_;
        const Registers running = writer_.reserve("running", combiner_.type, axes);
        writer_.each(axes, [&] {
            code_.assign(running.text(),
                         writer_.scalars.write(fold_.item(), fold_.wraps).as(combiner_.type).text);
            if (run == 1) return;
            const std::string previous = fmt::format("{}[{} - 1]", running.name, axis_.item);
            code_.add(fmt::format("if ({} % {} > 0) {} = {};", axis_.item, run, running.text(),
                                  combiner_.of(previous, running.text())));
        });
        const std::string before =
            runs_ > 1
                ? scan_interleaved_runs(running.name)
                : scan_totals(axis_.count > 1 ? fmt::format("{}[{}]", running.name, run - 1) : running.name);
        const Definition& definition = kernel_.definition;
        const Term place = file_.specialised(element(
            definition.name, file_.plan.definitions.arrays.at(definition.name).type, definition.target));
        writer_.scalars.held[text_of(fold_)] = {combiner_.of(before, running.text()), combiner_.type,
                                                Scalar::Level::sum};
        code_.remark(unmarked(text_of(place)));
        writer_.store(place, value_, axes);
    }

    /// Takes one value from each lane, and returns the variable with the fold of all that comes before it.
    std::string scan_totals(const std::string& own) {
        std::string before = declare("before");
        const std::string total = file_.names.local("total");
        const std::string joined =
            writer_.lanes.count == 1
                ? own
                : fmt::format("{}({}, {}, &{})", file_.functions.scan_across(combiner_, writer_.lanes), own,
                              writer_.room_for(combiner_.type), before);
        code_.add(fmt::format("const {} {} = {};", combiner_.type, total, joined));
        if (is_chained()) {
            const std::string row = c_times(writer_.x.origin, writer_.splits * (combiner_.is_wide() ? 2 : 1));
            const std::string function = file_.functions.look_back(combiner_, writer_.threads);
            code_.assign(carry_, fmt::format("{}({}, {}, {}, {}, {})", function, total, writer_.split,
                                             c_sum("(GLOBAL volatile uint64*)" + states(), row),
                                             writer_.room_for(combiner_.type), writer_.room_for("int")));
        }
        code_.assign(before, combiner_.of(carry_, before));
        if (KernelWriter::takes_turns(axis_, writer_.splits))
            code_.assign(carry_, combiner_.of(carry_, total));
        return before;
    }

    /// Returns what comes before the run of the present item.
    std::string scan_interleaved_runs(const std::string& running) {
        const std::int64_t slots = writer_.threads * runs_;
        const std::string totals =
            writer_.share("totals", combiner_.type, fmt::format("[{}]", slots + slots / 32));
        // A gap after every 32 keeps both ways of going through them free of bank conflicts.
        const auto slot = [&](const std::string& position) {
            return fmt::format("{0}[{1} + (({1}) >> 5)]", totals, position);
        };
        const std::string first = file_.names.local("first_total");
        const std::string k = file_.names.local("k");
        const auto interleaved = [&](const std::string& run) {
            return slot(c_sum(first, c_times(run, writer_.lanes.count)));
        };
        const std::string consecutive = slot(c_sum(c_times(writer_.thread, runs_), k));

        code_.remark(
            "The lanes' runs alternate, so each lane takes over the totals of some consecutive runs.");
        code_.define(first, c_sum(c_times(writer_.x.thread, writer_.lanes.count * runs_), writer_.lane));
        code_.open_unrolled(k, runs_);
        code_.assign(interleaved(k),
                     fmt::format("{}[{} + {}]", running, c_times(k, axis_.run), axis_.run - 1));
        code_.close();
        code_.add("BARRIER();");
        const std::string own = declare("own");
        code_.open_unrolled(k, runs_);
        code_.assign(own, combiner_.of(own, consecutive));
        code_.close();
        const std::string before = scan_totals(own);
        const std::string next = file_.names.local("next");
        code_.open_unrolled(k, runs_);
        code_.add(fmt::format("const {} {} = {};", combiner_.type, next, combiner_.of(before, consecutive)));
        code_.assign(consecutive, before);
        code_.assign(before, next);
        code_.close();
        code_.add("BARRIER();");
        return interleaved(fmt::format("{} / {}", axis_.item, axis_.run));
    }

    KernelWriter& writer_;
    SourceFile& file_;
    const Kernel& kernel_;
    CLines& code_;
    Term value_;
    Term fold_;
    Combiner combiner_;
    Axis axis_;
    std::int64_t runs_ = 1;  ///< Of one thread, with those of other lanes between them.
    std::string carry_;
};

}  // namespace

void write_scan_kernel(KernelWriter& writer) { ScanKernel(writer).write(); }

}  // namespace tutti::detail::compute
