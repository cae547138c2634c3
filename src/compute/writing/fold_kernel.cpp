#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "compute/writing/staging.h"

namespace tutti::detail::compute {
namespace {

bool differs_by_row(const Term& fold) { return !free_variables(fold.parts[0].stop()).empty(); }

/// Writes a kernel that works out its rows' folds, if it has any, and then stores its elements.
class FoldKernel {
public:
    explicit FoldKernel(KernelWriter& writer)
        : writer_(writer),
          file_(writer.file),
          kernel_(writer.kernel),
          code_(writer.code),
          rows_(names_of_loops(kernel_.pattern.rows)),
          value_(file_.value_of(kernel_.definition)) {}

    void write() {
        writer_.enter_rows();
        if (writer_.splits > 1 && kernel_.definition.swept.empty()) return write_partials();
        if (kernel_.finishes) read_partials();
        for (Terms folds = ready_folds(value_); !folds.empty(); folds = ready_folds(value_))
            write_folds(folds, 1);
        write_elements();
    }

private:
    /// Those that are not held yet, and need none that is not.
    Terms ready_folds(const Term& term) const {
        Terms folds = pending_folds(term);
        std::erase_if(folds, [&](const Term& fold) { return pending_folds(fold).size() > 1; });
        return folds;
    }

    Terms pending_folds(const Term& term) const {
        Terms folds = row_folds(term, rows_);
        const bool has_one_row = writer_.x.count * writer_.y.count * writer_.z.count == 1;
        std::erase_if(folds, [&](const Term& fold) {
            return writer_.scalars.holds(fold) || (!has_one_row && differs_by_row(fold));
        });
        return folds;
    }

    /// The same in the kernel that leaves partial results and in the one that finishes them.
    Terms split_folds() const {
        Terms folds = row_folds(value_, rows_);
        std::erase_if(folds, [&](const Term& fold) {
            return row_folds(fold, rows_).size() > 1 || differs_by_row(fold);
        });
        folds.resize(std::min(folds.size(), kernel_.partial_folds));
        return folds;
    }

    /// Loops of equal lengths share one, so that a row that is held serves them all.
    Axis& axis_for(Terms loops, std::int64_t blocks) {
        std::string key = std::to_string(blocks);
        for (Term& loop : loops) {
            key += ", " + text_of(loop.stop());
            loop.name += fmt::format("#{}", axes_.size());
        }
        if (!axes_.contains(key)) {
            const std::int64_t run = kernel_.pattern.lanes_first ? file_.amount(kernel_.layout.vector)
                                     : kernel_.pattern.reuses
                                         ? std::gcd(file_.amount(kernel_.sweep_count()), 4)
                                         : 1;
            axes_[key] = writer_.swept_axis(std::move(loops), run);
        }
        return axes_.at(key);
    }

    static Term moved_to(const Axis& axis, const Terms& loops, Term term) {
        std::map<std::string, Term> variables;
        for (std::size_t k = 0; k < loops.size(); ++k)
            variables[loops[k].name] = variable(axis.loops[k].name);
        return substituted(std::move(term), variables);
    }

    /// Returns their accumulators.
    std::vector<Accumulator> write_folds(const Terms& folds, std::int64_t blocks) {
        std::vector<Accumulator> accumulators;
        std::vector<bool> is_written(folds.size());
        accumulators.reserve(folds.size());
        for (const Term& fold : folds) accumulators.push_back(start(fold));
        for (std::size_t first = 0; first < folds.size(); ++first) {
            if (is_written[first]) continue;
            Axis& axis = axis_for(loops_of(folds[first]), blocks);
            Term turns = operation("all", {});
            std::vector<Accumulator> together;
            for (std::size_t k = first; k < folds.size(); ++k) {
                const Terms loops = loops_of(folds[k]);
                if (&axis_for(loops, blocks) != &axis) continue;
                Term turn = folds[k];
                turn.parts.erase(turn.parts.begin(), turn.parts.begin() + std::ssize(loops));
                turns.parts.push_back(moved_to(axis, loops, std::move(turn)));
                together.push_back(accumulators[k]);
                is_written[k] = true;
            }
            write_sweep(axis, blocks, turns, together);
        }
        for (std::size_t k = 0; k < folds.size(); ++k) {
            join_lanes(accumulators[k]);
            writer_.scalars.held[text_of(folds[k])] = accumulators[k].result();
        }
        return accumulators;
    }

    /// Declares a variable.
    std::string for_each_row(const std::string& wanted, const std::string& type, const std::string& value) {
        std::string place = writer_.reserve(wanted, type, writer_.rows()).text();
        writer_.each(writer_.rows(), [&] { code_.assign(place, value); });
        return place;
    }

    Accumulator start(const Term& fold) {
        code_.remark(fmt::format("The {} in {}", fold.name, fold.label));
        Accumulator it{writer_.scalars.combiner_of(fold)};
        const std::string name =
            fold.label.ends_with("_" + fold.name) ? fold.label : fold.label + "_" + it.combiner.fold;
        it.value = for_each_row(name, it.combiner.type, it.combiner.identity());
        if (fold.finds_position()) it.position = for_each_row(name + "_at", "int", Accumulator::no_position);
        return it;
    }

    /// `turns` has each fold without its loops.
    void write_sweep(Axis& axis, std::int64_t blocks, const Term& turns,
                     const std::vector<Accumulator>& accumulators) {
        writer_.preload(axis.loops[0].stop(), writer_.rows());
        writer_.preload(turns, writer_.rows(), axis.length > 0);
        Staging staging(writer_, turns, axis, 4);
        staging.fetch(blocks > 1 ? c_times(writer_.split, axis.span()) : "");
        writer_.sweep(axis, blocks, [&] {
            const bool has_next = !staging.empty() && KernelWriter::takes_turns(axis, blocks);
            if (has_next) code_.add("BARRIER();");
            staging.deposit();
            if (has_next) {
                const std::string next = c_sum(axis.origin, std::to_string(blocks * axis.span()));
                code_.add("// The next tiles are on their way while these are used.");
                code_.open(fmt::format("if ({} < {})", next, axis.stop));
                staging.fetch(next);
                code_.close();
            }
            writer_.preload(turns, writer_.rows_and(axis));
            writer_.each(writer_.rows_and(axis), [&] {
                for (std::size_t k = 0; k < accumulators.size(); ++k)
                    writer_.scalars.accumulate(turns.parts[k], accumulators[k],
                                               c_sum(axis.first, axis.offset()), axis.guard());
            });
        });
    }

    void join_lanes(const Accumulator& it) {
        if (writer_.lanes.count == 1) return;
        const auto joined = [&](const Combiner& combiner, const std::string& value) {
            return fmt::format("{}({}, {})", file_.functions.fold_across(combiner, writer_.lanes), value,
                               writer_.room_for(combiner.type));
        };
        code_.has_barriers = true;
        writer_.each(writer_.rows(), [&] {
            const std::string own = file_.names.local("own");
            if (!it.position.empty())
                code_.add(fmt::format("const {} {} = {};", it.combiner.type, own, it.value));
            code_.assign(it.value, joined(it.combiner, it.value));
            if (it.position.empty()) return;
            const std::string candidate =
                fmt::format("{} == {} ? {} : {}", own, it.value, it.position, Accumulator::no_position);
            code_.assign(it.position, joined({"min", "int"}, candidate));
        });
        code_.has_barriers = false;
    }

    /// Where a block leaves the value, or the position, that it has found for the fold with this number.
    Term partial(const Term& fold, std::int64_t number_of_fold, bool is_position) const {
        const bool is_real = fold.item().is_real && !is_position;
        const std::string& array = is_real ? kernel_.real_partials : kernel_.whole_partials;
        Terms indices{number(is_real ? number_of_fold : 2 * number_of_fold + (is_position ? 1 : 0)),
                      variable("split#0")};
        std::ranges::move(variables_of(kernel_.pattern.rows), std::back_inserter(indices));
        return element(array, file_.plan.definitions.arrays.at(array).type, std::move(indices));
    }

    void write_partials() {
        const Terms folds = split_folds();
        const std::vector<Accumulator> accumulators = write_folds(folds, writer_.splits);
        code_.remark("This block's share, which the next kernel folds with the others.");
        const auto store = [&](Term place, const Scalar& value) {
            place.parts[1] = writer_.scalars.stand_in({writer_.split, "int"});
            writer_.store(place, writer_.scalars.stand_in(value), writer_.rows(), first_lane());
        };
        for (std::int64_t k = 0; k < std::ssize(folds); ++k) {
            const Accumulator& it = accumulators[k];
            store(partial(folds[k], k, false), {it.value, it.combiner.type});
            if (!it.position.empty()) store(partial(folds[k], k, true), {it.position, "int"});
        }
    }

    void read_partials() {
        const std::string& array =
            kernel_.real_partials.empty() ? kernel_.whole_partials : kernel_.real_partials;
        const Term loop = loop_over("split#0", number(file_.shapes.at(array)[1]));
        const Terms folds = split_folds();
        for (std::int64_t k = 0; k < std::ssize(folds); ++k) {
            const Term& fold = folds[k];
            const Term value = partial(fold, k, false);
            Term whole = fold_of(writer_.scalars.combiner_of(fold).fold, {loop}, value, fold.label);
            if (fold.finds_position()) {
                const Term first = fold_of("min", {loop, operation("==", {value, whole})},
                                           partial(fold, k, true), fold.label);
                whole = operation("if", {operation(">=", {first, number(INT32_MAX)}), number(-1), first});
            }
            value_ = with_fold_replaced(std::move(value_), fold, whole);
        }
    }

    std::string first_lane() const { return writer_.lane.empty() ? "" : writer_.lane + " == 0"; }

    void write_elements() {
        const Definition& definition = kernel_.definition;
        const Term place = element(definition.name, file_.plan.definitions.arrays.at(definition.name).type,
                                   definition.target);
        code_.remark(unmarked(text_of(place)));
        if (definition.swept.empty()) {
            Staging staging(writer_, kernel_.pattern.transposes ? value_ : Term{}, writer_.y, 1);
            staging.fetch(writer_.y.origin);
            staging.deposit();
            writer_.preload(value_, writer_.rows());
            return writer_.store(place, value_, writer_.rows(), first_lane());
        }
        const Terms loops = file_.specialised(kernel_.pattern.sweeps.front());
        Axis& axis = axis_for(loops, writer_.splits);
        const Term value = moved_to(axis, loops, value_);
        writer_.preload(value, writer_.rows());
        writer_.sweep(axis, writer_.splits, [&] {
            writer_.preload(value, writer_.rows_and(axis));
            writer_.store(moved_to(axis, loops, place), value, writer_.rows_and(axis));
        });
    }

    KernelWriter& writer_;
    SourceFile& file_;
    const Kernel& kernel_;
    CLines& code_;
    NameSet rows_;
    Term value_;
    std::map<std::string, Axis> axes_;
};

}  // namespace

void write_fold_kernel(KernelWriter& writer) { FoldKernel(writer).write(); }

}  // namespace tutti::detail::compute
