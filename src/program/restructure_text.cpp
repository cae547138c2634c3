#include "program/restructure_text.h"

#include <fmt/core.h>

namespace tutti::detail {
namespace {

constexpr std::string_view unroll_support = R"(#define TUTTI_PRAGMA(text) _Pragma(#text)
#define TUTTI_UNROLL(factor) TUTTI_PRAGMA(unroll factor)
)";

// {0} qualifies an inlined device function.
constexpr std::string_view place_support = R"(
// A thread's place in the grid that the kernel was written for.
typedef struct {{
    unsigned int thread[3], block[3], block_size[3], grid_size[3];
}} tutti_place;

// Finds the place along one axis, and returns whether the original grid has it.
{0} bool tutti_locate(tutti_place* at, int axis, unsigned int block, unsigned int thread,
        unsigned int size, unsigned int threads) {{
    const unsigned int original = at->block_size[axis], id = block * size + thread;
    at->thread[axis] = size == original ? thread : id % original;
    at->block[axis] = size == original ? block : id / original;
    at->grid_size[axis] = threads / original;
    return at->block[axis] < at->grid_size[axis];
}}

)";

constexpr std::string_view turn_support =
    R"({0} unsigned int tutti_turns(unsigned int merge, unsigned int block, unsigned int blocks) {{
    return merge == 1 ? 1 : min(merge, blocks - block * merge);
}}

)";

char axis_letter(std::size_t axis) { return std::string_view("xyz").at(axis); }

class KernelWriter {
public:
    KernelWriter(const PlainKernel& kernel, const RestructurePlan& plan)
        : kernel_(kernel), plan_(plan), spelling_(kernel.spelling()) {}

    std::string file() const {
        std::string text = kernel_.before + "\n";
        if (!plan_.unroll.empty()) text += unroll_support;
        if (plan_.moved_axes == 0) return text + heading() + marked_body() + kernel_.after;
        text += fmt::format(place_support, spelling_.inlined);
        if (kernel_.cooperates) text += fmt::format(turn_support, spelling_.inlined);
        return text + body_function() + heading() + new_body() + kernel_.after;
    }

private:
    static std::string along(const std::string& id, std::size_t axis) {
        return fmt::format(fmt::runtime(id), axis, axis_letter(axis));
    }
    std::string thread(std::size_t axis) const { return along(spelling_.thread_id, axis); }
    std::string block(std::size_t axis) const { return along(spelling_.block_id, axis); }

    std::string heading() const {
        std::string text = kernel_.qualifiers;
        const auto& axes = plan_.axes;
        if (!plan_.blocks_per_sm.empty()) {
            text += fmt::format(fmt::runtime("\n#if {0}\n" + spelling_.bounds + "\n#endif\n"),
                                plan_.blocks_per_sm, axes[0].size, axes[1].size, axes[2].size);
        }
        text += fmt::format("{}({}", kernel_.name, kernel_.parameters);
        for (std::size_t a = 0; a < plan_.moved_axes; ++a) text += ", unsigned int " + thread_count_name(a);
        return text + ") ";
    }

    /// A __local variable's declaration becomes that of its type, and its name a macro for the kernel's own.
    std::string text_at(const PlainKernel::Mark& mark, std::size_t& loop) const {
        using Kind = PlainKernel::Mark::Kind;
        if (mark.kind == Kind::loop) {
            if (plan_.unroll.empty()) return "";
            return fmt::format("\n#if {0}\n    TUTTI_UNROLL({0})\n#endif\n    ", plan_.unroll.at(loop++));
        }
        if (plan_.moved_axes == 0) return "";
        if (mark.kind == Kind::local_start) return "typedef ";
        if (mark.kind == Kind::local_name) return "tutti_type_";
        return fmt::format("\n#define {0} (*(tutti_type_{0}*)tutti_local_{0})\n", mark.name);
    }

    std::string marked_body() const {
        std::string text;
        std::size_t copied = 0;
        std::size_t loop = 0;
        for (const PlainKernel::Mark& mark : kernel_.marks) {
            text += kernel_.body.substr(copied, mark.offset - copied) + text_at(mark, loop);
            copied = mark.offset;
        }
        return text + kernel_.body.substr(copied);
    }

    /// The original body as a function, so that `return` and changes to arguments affect one place only.
    std::string body_function() const {
        std::string text = fmt::format("{} void tutti_body({}, const tutti_place tutti", spelling_.inlined,
                                       kernel_.parameters);
        std::string undefined;
        for (const std::string& name : kernel_.local_names) {
            text += fmt::format(", {} void* tutti_local_{}", spelling_.shared_qualifiers.at(0), name);
            undefined += fmt::format("#undef {}\n", name);
        }
        text += ") {\n" + spelling_.index_variables;
        for (const auto& [name, value] : spelling_.index_functions) {
            text += fmt::format("#define {}(axis) ((size_t)({}))\n", name, value);
            undefined += fmt::format("#undef {}\n", name);
        }
        return fmt::format("{}{}\n{}}}\n\n", text, marked_body(), undefined);
    }

    std::string call() const {
        std::string text = "tutti_body(";
        for (const std::string& name : kernel_.parameter_names) text += name + ", ";
        text += "tutti";
        for (const std::string& name : kernel_.local_names)
            text += fmt::format(", ({} void*)&{}", spelling_.shared_qualifiers.at(0), name);
        return text + ");";
    }

    /// How many blocks are merged along an axis. Blocks that cooperate keep their shape, so their last turns
    /// can be left out whole, and no barrier ends up under a condition, which PoCL compiles wrongly.
    std::string turns(std::size_t a) const {
        const RestructurePlan::Axis& axis = plan_.axes[a];
        if (!kernel_.cooperates) return axis.merge;
        return fmt::format("tutti_turns({}, {}, {} / {})", axis.merge, block(a), thread_count_name(a),
                           axis.size);
    }

    /// Runs the body for each of the merged blocks.
    std::string loop(bool is_guarded) const {
        std::string count = "1";
        std::string merged = "1";
        std::string body = is_guarded ? "            bool tutti_inside = true;\n" : "";
        for (std::size_t a = 0; a < plan_.moved_axes; ++a) {
            const RestructurePlan::Axis& axis = plan_.axes[a];
            body += fmt::format(
                "            {}tutti_locate(&tutti, {}, {} * {} + tutti_k / ({}) % {}, {}, {}, {});\n",
                is_guarded ? "tutti_inside &= " : "", a, block(a), axis.merge, count, turns(a), thread(a),
                axis.size, thread_count_name(a));
            count = a == 0 ? turns(a) : fmt::format("{} * {}", count, turns(a));
            merged = a == 0 ? axis.merge : fmt::format("{} * {}", merged, axis.merge);
        }
        body += fmt::format("            {}{}\n", is_guarded ? "if (tutti_inside) " : "", call());
        if (kernel_.cooperates) {
            body += fmt::format("#if {} > 1\n            {};\n#endif\n", merged, spelling_.barrier);
        }
        return fmt::format(
            "#pragma unroll{}\n        for (unsigned int tutti_k = 0; tutti_k < {}; ++tutti_k) {{\n{}        "
            "}}\n",
            is_guarded || kernel_.cooperates ? " 1" : "", count, body);
    }

    /// Whether all of a block's places are in the original grid. For the original launch it is a constant.
    std::string is_inside() const {
        std::string text;
        for (std::size_t a = 0; a < plan_.moved_axes; ++a) {
            const RestructurePlan::Axis& axis = plan_.axes[a];
            text += fmt::format("{0}({1} % ({2} * {3}) == 0 || ({4} + 1) * {2} * {3} <= {5})",
                                a == 0 ? "" : " &&\n        ", axis.original_size, axis.size, axis.merge,
                                block(a), thread_count_name(a));
        }
        return text;
    }

    std::string new_body() const {
        const auto& axes = plan_.axes;
        const std::string start = fmt::format(
            "{{\n{}    tutti_place tutti = {{{{{}, {}, {}}}, {{0, 0, 0}}, {{{}, {}, {}}}, {{1, 1, 1}}}};\n",
            kernel_.local_declarations, thread(0), thread(1), thread(2), axes[0].original_size,
            axes[1].original_size, axes[2].original_size);
        if (kernel_.cooperates) return start + loop(false) + "}";
        return fmt::format("{}    if ({}) {{\n{}    }} else {{\n{}    }}\n}}", start, is_inside(),
                           loop(false), loop(true));
    }

    const PlainKernel& kernel_;
    const RestructurePlan& plan_;
    const KernelSpelling& spelling_;
};

}  // namespace

std::string thread_count_name(std::size_t axis) { return fmt::format("tutti_threads_{}", axis_letter(axis)); }

std::string restructured_text(const PlainKernel& kernel, const RestructurePlan& plan) {
    return KernelWriter(kernel, plan).file();
}

}  // namespace tutti::detail
