#include "program/restructure_text.h"

#include <fmt/core.h>

#include <array>

namespace tutti {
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

constexpr std::string_view cuda_ids =
    R"(    const uint3 threadIdx = {tutti.thread[0], tutti.thread[1], tutti.thread[2]};
    const uint3 blockIdx = {tutti.block[0], tutti.block[1], tutti.block[2]};
    const dim3 blockDim(tutti.block_size[0], tutti.block_size[1], tutti.block_size[2]);
    const dim3 gridDim(tutti.grid_size[0], tutti.grid_size[1], tutti.grid_size[2]);
    (void)threadIdx, (void)blockIdx, (void)blockDim, (void)gridDim;
)";

constexpr std::array<std::pair<std::string_view, std::string_view>, 6> opencl_ids{{
    {"get_local_id", "tutti.thread[axis]"},
    {"get_group_id", "tutti.block[axis]"},
    {"get_local_size", "tutti.block_size[axis]"},
    {"get_num_groups", "tutti.grid_size[axis]"},
    {"get_global_id", "tutti.block[axis] * tutti.block_size[axis] + tutti.thread[axis]"},
    {"get_global_size", "tutti.grid_size[axis] * tutti.block_size[axis]"},
}};

char axis_letter(std::size_t axis) { return std::string_view("xyz").at(axis); }

class KernelWriter {
public:
    KernelWriter(const PlainKernel& kernel, const RestructurePlan& plan)
        : kernel_(kernel), plan_(plan), is_cuda_(kernel.language == Language::cuda) {}

    std::string file() const {
        std::string text = kernel_.before + "\n";
        if (!plan_.unroll.empty()) text += unroll_support;
        if (plan_.moved_axes == 0) return text + heading() + marked_body() + kernel_.after;
        text += fmt::format(place_support, inlined());
        if (kernel_.cooperates) text += fmt::format(turn_support, inlined());
        return text + body_function() + heading() + new_body() + kernel_.after;
    }

private:
    std::string_view inlined() const {
        return is_cuda_ ? "static __device__ __forceinline__"
                        : "static inline __attribute__((always_inline))";
    }
    std::string real_id(std::string_view cuda, std::string_view opencl, std::size_t axis) const {
        return is_cuda_ ? fmt::format("{}.{}", cuda, axis_letter(axis))
                        : fmt::format("(uint){}({})", opencl, axis);
    }
    std::string thread(std::size_t axis) const { return real_id("threadIdx", "get_local_id", axis); }
    std::string block(std::size_t axis) const { return real_id("blockIdx", "get_group_id", axis); }

    std::string heading() const {
        std::string text = kernel_.qualifiers;
        const auto& axes = plan_.axes;
        if (!plan_.blocks_per_sm.empty()) {
            text += fmt::format(
                fmt::runtime(
                    is_cuda_ ? "\n#if {0}\n__launch_bounds__({1} * {2} * {3}, {0})\n#endif\n"
                             : "\n#if {0}\n__attribute__((reqd_work_group_size({1}, {2}, {3})))\n#endif\n"),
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
        std::string text =
            fmt::format("{} void tutti_body({}, const tutti_place tutti", inlined(), kernel_.parameters);
        std::string undefined;
        for (const std::string& name : kernel_.local_names) {
            text += ", __local void* tutti_local_" + name;
            undefined += fmt::format("#undef {}\n", name);
        }
        text += ") {\n";
        if (is_cuda_) return fmt::format("{}{}{}\n}}\n\n", text, cuda_ids, marked_body());
        for (const auto& [name, value] : opencl_ids) {
            text += fmt::format("#define {}(axis) ((size_t)({}))\n", name, value);
            undefined += fmt::format("#undef {}\n", name);
        }
        return fmt::format("{}{}\n{}}}\n\n", text, marked_body(), undefined);
    }

    std::string call() const {
        std::string text = "tutti_body(";
        for (const std::string& name : kernel_.parameter_names) text += name + ", ";
        text += "tutti";
        for (const std::string& name : kernel_.local_names) text += ", (__local void*)&" + name;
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
            body += fmt::format("#if {} > 1\n            {};\n#endif\n", merged,
                                is_cuda_ ? "__syncthreads()" : "barrier(CLK_LOCAL_MEM_FENCE)");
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
    bool is_cuda_;
};

}  // namespace

std::string thread_count_name(std::size_t axis) { return fmt::format("tutti_threads_{}", axis_letter(axis)); }

std::string restructured_text(const PlainKernel& kernel, const RestructurePlan& plan) {
    return KernelWriter(kernel, plan).file();
}

}  // namespace tutti
