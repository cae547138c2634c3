#include "program/restructure_kernel.h"

#include <fmt/core.h>

#include <algorithm>

#include "program/restructure_names.h"

namespace tutti::detail {
namespace {

std::string waiting_name(const pp::NameSet& names) {
    return pp::first_among(names, {"__syncthreads*", "barrier", "__syncwarp", "__shfl*", "__ballot*",
                                   "__any*", "__all*", "__match_*", "__reduce_*", "__activemask", "wmma",
                                   "work_group_*", "sub_group_*", "get_sub_group_*", "async_work_group_*"});
}

/// These learn a thread's place by ways that cannot be redirected.
std::string opaque_name(const pp::NameSet& names) {
    return pp::first_among(names, {"asm",
                                   "__asm*",
                                   "cooperative_groups",
                                   "cub",
                                   "this_thread_block",
                                   "this_grid",
                                   "this_cluster",
                                   "__cluster_dims__",
                                   "__grid_constant__",
                                   "hipThreadIdx_*",
                                   "hipBlockIdx_*",
                                   "hipBlockDim_*",
                                   "hipGridDim_*",
                                   "__builtin_amdgcn_*",
                                   "__ockl_*",
                                   "__lane_id",
                                   "rocprim",
                                   "hipcub",
                                   "rocwmma",
                                   "get_global_linear_id",
                                   "get_local_linear_id",
                                   "get_enqueued_local_size"});
}

std::string place_name(const pp::NameSet& names) {
    return pp::first_among(names,
                           {"threadIdx", "blockIdx", "blockDim", "gridDim", "get_global_id", "get_local_id",
                            "get_group_id", "get_global_size", "get_local_size", "get_num_groups"});
}

class KernelReader {
public:
    KernelReader(const pp::Library& library, const pp::ScannedFile& file, const pp::CodeTokens& code,
                 std::size_t name)
        : file_(file),
          code_(code),
          graph_(library, code.all[name].text),
          name_(name),
          parameters_end_(code.closer[name + 1]),
          body_(code.body_of(name).value_or(0)),
          end_(code.closer[body_]) {}

    PlainKernel read(Language language, const Origin& origin) {
        std::size_t start = name_;
        while (start > 0 && !ends_statement(start - 1)) --start;
        if (code_.is(start, "template") || has_directive(offset(start), offset(body_))) {
            fail_at(origin, fmt::format("cannot restructure '{}': its heading has a template or a directive",
                                        code_.all[name_].text));
        }
        kernel_ = {.language = language,
                   .path = file_.path,
                   .before = text(0, offset(start)),
                   .qualifiers = text(offset(start), offset(name_)),
                   .name = code_.all[name_].text,
                   .parameters = text(offset(name_ + 1) + 1, offset(parameters_end_)),
                   .body = text(offset(body_), offset(end_) + 1),
                   .after = text(offset(end_) + 1, file_.text.size())};
        read_parameter_names();
        mark_loops();
        if (kernel_.spelling().shares_only_in_kernels) mark_local_variables();
        std::ranges::stable_sort(kernel_.marks, {}, &PlainKernel::Mark::offset);
        find_obstacles(start);
        return kernel_;
    }

private:
    using Kind = PlainKernel::Mark::Kind;

    std::size_t offset(std::size_t k) const { return code_.all[k].offset; }
    std::string text(std::size_t from, std::size_t to) const { return file_.text.substr(from, to - from); }
    bool ends_statement(std::size_t k) const {
        return code_.is(k, ";") || code_.is(k, "{") || code_.is(k, "}");
    }
    /// The next token that is not inside a bracket that opens at `k`.
    std::size_t next(std::size_t k) const { return std::max(k, code_.closer[k]) + 1; }
    pp::NameSet reached(std::size_t first, std::size_t last) const {
        return graph_.reached_from(code_.between(first, last));
    }
    bool has_directive(std::size_t from, std::size_t to, std::string_view directive = "") const {
        return std::ranges::any_of(file_.pieces, [&](const pp::Piece& piece) {
            return !piece.directive.empty() && piece.directive.starts_with(directive) &&
                   piece.begin >= from && piece.end <= to;
        });
    }
    std::string memory_name(const pp::NameSet& names) const {
        for (const std::string& qualifier : kernel_.spelling().shared_qualifiers) {
            if (names.contains(qualifier)) return qualifier;
        }
        return "";
    }
    void mark(Kind kind, std::size_t at, std::string name = "") {
        kernel_.marks.push_back({kind, at - offset(body_), std::move(name)});
    }

    void read_parameter_names() {
        std::string last_name;
        int template_depth = 0;
        for (std::size_t k = name_ + 2; k <= parameters_end_; k = next(k)) {
            template_depth += code_.is(k, "<") ? 1 : code_.is(k, ">") ? -1 : code_.is(k, ">>") ? -2 : 0;
            if (code_.all[k].is_name() && !code_.is(k, "__attribute__")) last_name = code_.all[k].text;
            if (code_.is(k, "(") && code_.is(k + 1, "*")) last_name = code_.all[code_.closer[k] - 1].text;
            if (k == parameters_end_ || (code_.is(k, ",") && template_depth == 0)) {
                kernel_.parameter_names.push_back(last_name);
            }
        }
    }

    std::size_t statement_end(std::size_t k) const {
        while (k < end_ && !code_.is(k, ";") && !code_.is(k, "{")) k = next(k);
        return std::max(k, code_.closer[k]);
    }

    /// The innermost `for` loops that have no pragma of their own.
    void mark_loops() {
        for (std::size_t k = body_; k < end_ && kernel_.loop_count < max_unrolled_loops; ++k) {
            if (!code_.is(k, "for")) continue;
            const auto inside = code_.between(k + 1, statement_end(k));
            const bool is_outer = std::ranges::find(inside, "for", &pp::Token::text) != inside.end();
            const bool is_plain = ends_statement(k - 1) || code_.is(k - 1, "else") || follows_heading(k);
            if (is_outer || !is_plain || has_directive(offset(k - 1), offset(k), "pragma")) continue;
            mark(Kind::loop, offset(k));
            ++kernel_.loop_count;
        }
    }

    /// Whether `k` follows `if (...)` or the like, rather than an attribute or _Pragma.
    bool follows_heading(std::size_t k) const {
        const auto opener = std::ranges::find(code_.closer, k - 1) - code_.closer.begin();
        return code_.is(opener - 1, "if") || code_.is(opener - 1, "for") || code_.is(opener - 1, "while");
    }

    void mark_local_variables() {
        for (std::size_t first = body_ + 1; first < end_; first = statement_end(first) + 1) {
            const std::size_t last = statement_end(first);
            std::vector<std::size_t> names;
            bool is_local = false;
            bool is_other = !code_.is(last, ";");
            for (std::size_t k = first; k < last; k = next(k)) {
                is_other = is_other || code_.is(k, "*") || code_.is(k, "=") || code_.is(k, "typedef");
                if (!code_.all[k].is_name()) continue;
                const bool is_declared = code_.is(k + 1, "[") || code_.is(k + 1, ",") || k + 1 == last ||
                                         (code_.is(k + 1, "__attribute__") && is_local);
                if (is_declared) names.push_back(k);
                is_local = is_local || (!code_.is(k + 1, "(") && !memory_name(reached(k, k + 1)).empty());
            }
            if (is_local && !is_other) move_local_variables(first, last, names);
        }
    }

    void move_local_variables(std::size_t first, std::size_t last, const std::vector<std::size_t>& names) {
        kernel_.local_declarations += "    " + text(offset(first), offset(last) + 1) + "\n";
        mark(Kind::local_start, offset(first));
        for (const std::size_t k : names) {
            kernel_.local_names.push_back(code_.all[k].text);
            mark(Kind::local_name, offset(k));
            mark(Kind::local_end, offset(last) + 1, code_.all[k].text);
        }
    }

    /// A thread that has returned no longer holds up a barrier, but one that has moved on to another block
    /// does.
    bool returns_before_waiting() const {
        const auto body = code_.between(body_, end_);
        const auto first_return = std::ranges::find(body, "return", &pp::Token::text);
        return !waiting_name(graph_.reached_from({first_return, body.end()})).empty();
    }

    void find_obstacles(std::size_t start) {
        const pp::NameSet all = reached(start, end_);
        const std::string opaque = opaque_name(all);
        const std::string in_helper = place_name(graph_.reached_in_functions(code_.between(body_, end_)));
        const std::string bounds = pp::first_among(
            reached(start, body_), {"__launch_bounds__", "reqd_work_group_size", "__maxnreg__"});
        const std::string together = memory_name(all).empty() ? waiting_name(all) : memory_name(all);
        kernel_.cooperates = !together.empty();

        if (!bounds.empty()) kernel_.against_block = kernel_.against_bounds = "it has " + bounds;
        if (kernel_.cooperates) kernel_.against_block = "it uses " + together;
        if (returns_before_waiting()) kernel_.against_merge = "some threads may return while others wait";
        if (!opaque.empty()) kernel_.against_block = kernel_.against_merge = "it uses " + opaque;
        if (!in_helper.empty()) {
            kernel_.against_block = kernel_.against_merge = "a function that it calls reads the thread's ids";
        }
    }

    const pp::ScannedFile& file_;
    const pp::CodeTokens& code_;
    pp::NameGraph graph_;
    std::size_t name_;
    std::size_t parameters_end_;
    std::size_t body_;
    std::size_t end_;
    PlainKernel kernel_;
};

}  // namespace

const KernelSpelling& PlainKernel::spelling() const {
    const std::optional<KernelSpelling>& words = traits_of(language).restructuring;
    if (!words) throw std::logic_error("this language is not restructured");
    return *words;
}

PlainKernel read_plain_kernel(const Job& job, const Source& source) {
    const std::string& function = job.kernel.stages.at(0).function.text;
    const std::string name = function.substr(function.rfind(':') + 1);
    const pp::Library library(job, true);
    std::vector<PlainKernel> found;
    for (const std::string& path : source.files) {
        const pp::ScannedFile& file = library.files.at(path);
        const pp::CodeTokens code(file);
        for (std::size_t k = 0; k < code.all.size() && found.size() < 2; ++k) {
            if (!code.is(k, name) || !code.body_of(k)) continue;
            found.push_back(
                KernelReader(library, file, code, k).read(source.language, job.restructure.origin));
        }
    }
    if (found.size() == 1) return found[0];
    fail_at(job.restructure.origin,
            fmt::format("cannot restructure '{}': {} has {} plain definition of it", function,
                        source.files.at(0), found.empty() ? "no" : "more than one"));
}

}  // namespace tutti::detail
