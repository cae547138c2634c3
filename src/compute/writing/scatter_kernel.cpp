#include <fmt/core.h>

#include <algorithm>

#include "compute/writing/kernel_writer.h"

namespace tutti::detail::compute {
namespace {

/// Writes a kernel that goes over the items, and combines each with the element that its key names. If the
/// output is small, a block gathers its items in copies of it in shared memory first.
class ScatterKernel {
public:
    explicit ScatterKernel(KernelWriter& writer)
        : writer_(writer),
          file_(writer.file),
          code_(writer.code),
          name_(writer.kernel.definition.name),
          type_(file_.plan.definitions.arrays.at(name_).type),
          fold_(file_.value_of(writer.kernel.definition)),
          combiner_{fold_.name, c_type_of(type_)} {
        for (const std::int64_t length : file_.shapes.at(name_)) size_ *= length;
        copies_ = std::min(file_.amount(writer.kernel.layout.copies),
                           shared_budget / size_ / static_cast<std::int64_t>(size_of(type_)));
    }

    void write() {
        const Terms loops = file_.specialised(writer_.kernel.definition.axes);
        if (std::ranges::any_of(loops, [](const Term& loop) { return loop.stop().whole <= 0; })) return;
        writer_.enter_rows();
        if (copies_ > 0) clear_copies();
        Axis axis = writer_.swept_axis(loops, file_.amount(writer_.kernel.layout.vector));
        writer_.sweep(axis, writer_.splits, [&] {
            writer_.preload(fold_, {&axis});
            writer_.each({&axis}, [&] { put_item(axis); });
        });
        if (copies_ > 0) merge_copies();
    }

private:
    std::string open_loop_to(std::int64_t stop) {
        std::string k = file_.names.local("k");
        code_.open(fmt::format("for (int {0} = {1}; {0} < {2}; {0} += {3})", k, writer_.thread, stop,
                               writer_.threads));
        return k;
    }

    void clear_copies() {
        shared_ = writer_.share(name_ + "_copies", combiner_.type, fmt::format("[{}]", size_ * copies_));
        const std::string k = open_loop_to(size_ * copies_);
        code_.add(fmt::format("{}[{}] = {};", shared_, k, combiner_.identity()));
        code_.close();
        code_.add("BARRIER();");
    }

    void put_item(const Axis& axis) {
        ScalarWriter& scalars = writer_.scalars;
        const std::size_t levels = scalars.open_filter(fold_, axis.guard());
        const Terms& put = fold_.item().parts;
        const Term target = element(name_, type_, {put.begin() + 1, put.end()});
        const std::string item = scalars.write(put[0], size_of(type_) == 4).as(combiner_.type).text;
        const std::string place =
            copies_ == 0
                ? scalars.place_of(target)
                : fmt::format(
                      "{}[{}]", shared_,
                      c_sum(scalars.index(operation("*", {file_.flat_index(target), number(copies_)})),
                            c_digit(writer_.thread, 1, copies_, writer_.threads)));
        code_.add(fmt::format("{}(&{}, {});", file_.functions.atomic(combiner_, copies_ > 0), place, item));
        code_.close(levels);
    }

    void merge_copies() {
        code_.add("BARRIER();");
        const std::string k = open_loop_to(size_);
        const std::string total = file_.names.local("total");
        const std::string copy = file_.names.local("copy");
        code_.add(fmt::format("{} {} = {};", combiner_.type, total, combiner_.identity()));
        code_.open_unrolled(copy, copies_);
        code_.assign(total,
                     combiner_.of(total, fmt::format("{}[{} + {}]", shared_, c_times(k, copies_), copy)));
        code_.close();
        code_.add(fmt::format("if ({0} != {1}) {2}(&{3}[{4}], {0});", total, combiner_.identity(),
                              file_.functions.atomic(combiner_, false), file_.argument_names.at(name_), k));
        code_.close();
    }

    KernelWriter& writer_;
    SourceFile& file_;
    CLines& code_;
    const std::string& name_;
    ElementType type_;
    Term fold_;
    Combiner combiner_;
    std::int64_t size_ = 1;
    std::int64_t copies_ = 0;
    std::string shared_;
};

}  // namespace

void write_scatter_kernel(KernelWriter& writer) { ScatterKernel(writer).write(); }

}  // namespace tutti::detail::compute
