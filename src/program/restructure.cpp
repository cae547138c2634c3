#include "program/restructure.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "job/problem.h"
#include "job/sections.h"
#include "program/flatten.h"
#include "program/restructure_text.h"

namespace tutti::detail {
namespace {

/// The powers of two from `lowest` to `highest`, after the value that changes nothing.
std::vector<Value> powers_after(std::int64_t original, std::int64_t lowest, std::int64_t highest) {
    std::vector<Value> values{original};
    for (std::int64_t value = lowest; value <= highest; value *= 2) {
        if (value != original) values.emplace_back(value);
    }
    std::ranges::sort(values);
    return values;
}

class Restructurer {
public:
    explicit Restructurer(Job& job)
        : job_(job),
          original_(job.kernel),
          origin_(job.restructure.origin),
          words_(pp::Library(job, true).words) {
        for (const Source& source : job.kernel.sources) {
            if (source.files.empty()) fail_at(origin_, "'restructure' cannot be used with a generator");
            if (traits_of(source.language).restructuring) kernels_.push_back(read_plain_kernel(job, source));
        }
        if (kernels_.size() != job.kernel.sources.size()) refuse_restructuring(job);
    }

    void run() {
        const Restructuring wanted = job_.restructure;
        const std::size_t own_parameters = job_.parameters.size();
        read_block();
        if (wanted.block && allows("block", &PlainKernel::against_block)) add_block_shape();
        if (wanted.merge && allows("merge", &PlainKernel::against_merge)) add_merging();
        if (wanted.unroll) add_unrolling();
        if (wanted.registers && allows("registers", &PlainKernel::against_bounds)) add_bounds();
        if (job_.parameters.size() == own_parameters) {
            fail_at(origin_, "none of the techniques in 'restructure' applies to this kernel");
        }
        for (std::size_t axis = 0; axis < plan_.moved_axes; ++axis) change_launch(axis);
        for (std::size_t k = 0; k < kernels_.size(); ++k) replace_file(kernels_[k], job_.kernel.sources[k]);
        if (job_.verify.against == Verification::Against::baseline) {
            job_.verify.against = Verification::Against::reference;
            job_.verify.reference = original_;
        }
        complete_configurations();
        job_.restructure = {};
        check_space_expressions(job_);
        job_.restructure = wanted;
    }

private:
    const Stage& stage() const { return original_.stages[0]; }
    std::size_t axis_count() const { return stage().problem_size.size(); }
    std::string product(std::string RestructurePlan::Axis::*factor) const {
        return fmt::format("{} * {} * {}", plan_.axes[0].*factor, plan_.axes[1].*factor,
                           plan_.axes[2].*factor);
    }
    void restrict_to(std::string text) { job_.restrictions.push_back({std::move(text), origin_}); }

    bool allows(std::string_view technique, std::string PlainKernel::*obstacle) const {
        for (const PlainKernel& kernel : kernels_) {
            if ((kernel.*obstacle).empty()) continue;
            warn(fmt::format("{}: restructuring leaves out '{}' for {}, because {}", kernel.path, technique,
                             kernel.name, kernel.*obstacle));
            return false;
        }
        return true;
    }

    /// Returns the name, which gets a prefix if the source or the job already uses it.
    std::string add_parameter(std::string name, std::int64_t original, std::int64_t lowest,
                              std::int64_t highest) {
        while (words_.contains(name) || lists_name(names_of(job_.parameters), name) ||
               lists_name(names_of(job_.constants), name)) {
            name.insert(0, "tutti_");
        }
        job_.parameters.push_back({name, powers_after(original, lowest, highest)});
        job_.passing.push_back(Passing::macro);
        untouched_.emplace_back(name, original);
        return name;
    }

    void read_block() {
        Scope fixed;
        for (const auto* list : {&job_.constants, &job_.parameters}) {
            for (const auto& [name, values] : *list) {
                if (values.size() == 1) fixed.values[name] = values[0];
            }
        }
        for (const Expression& extent : stage().block) {
            for (const std::string& name : names_in(extent)) {
                if (fixed.values.contains(name)) continue;
                fail_at(extent.origin,
                        fmt::format("'restructure' needs a fixed block, but '{}' varies", name));
            }
            const std::int64_t size = evaluate_integer(extent, fixed);
            if (size < 1) fail_at(extent.origin, "a block needs at least one thread on each axis");
            plan_.axes.push_back({size, std::to_string(size)});
        }
    }

    void add_block_shape() {
        plan_.moved_axes = axis_count();
        const std::array<std::int64_t, 3> highest{axis_count() == 1 ? 1024 : 256, 64, 16};
        std::string is_original = "True";
        for (std::size_t a = 0; a < axis_count(); ++a) {
            RestructurePlan::Axis& axis = plan_.axes[a];
            const std::int64_t lowest = axis_count() == 1 ? 32 : 1;
            axis.size = add_parameter(fmt::format("block_size_{}", "xyz"[a]), axis.original_size, lowest,
                                      highest.at(a));
            is_original += fmt::format(" and {} == {}", axis.size, axis.original_size);
        }
        restrict_to(
            fmt::format("32 <= {} <= 1024 or {}", product(&RestructurePlan::Axis::size), is_original));
    }

    void add_merging() {
        plan_.moved_axes = axis_count();
        for (std::size_t a = 0; a < axis_count(); ++a) {
            plan_.axes[a].merge =
                add_parameter(fmt::format("merge_{}", "xyz"[a]), 1, 2, axis_count() == 1 ? 16 : 8);
        }
        restrict_to(product(&RestructurePlan::Axis::merge) + " <= 16");
    }

    void add_unrolling() {
        const std::size_t loops = std::ranges::max(kernels_, {}, &PlainKernel::loop_count).loop_count;
        for (std::size_t k = 1; k <= loops; ++k)
            plan_.unroll.push_back(add_parameter(fmt::format("unroll_{}", k), 0, 1, 16));
    }

    /// In a language with no such bound, 1 tells the compiler the block's shape.
    void add_bounds() {
        const bool has_bound = std::ranges::any_of(
            kernels_, [](const PlainKernel& kernel) { return kernel.spelling().resident_threads > 0; });
        plan_.blocks_per_sm = add_parameter("blocks_per_sm", 0, 1, has_bound ? 8 : 1);
        std::string allowed = plan_.blocks_per_sm + " <= 1";
        for (const LanguageTraits* traits : all_languages()) {
            const std::int64_t most = traits->restructuring.value_or(KernelSpelling{}).resident_threads;
            if (most == 0) continue;
            allowed += fmt::format(" or device.backend == '{}' and {} * {} <= {}",
                                   name_of(backend_of(traits->language)), plan_.blocks_per_sm,
                                   product(&RestructurePlan::Axis::size), most);
        }
        restrict_to(allowed);
    }

    /// The new launch covers the threads of the original one, whose number the kernel gets as an argument.
    void change_launch(std::size_t a) {
        const RestructurePlan::Axis& axis = plan_.axes[a];
        const Expression threads{fmt::format("-(-({}) // ({})) * {}", stage().problem_size[a].text,
                                             stage().grid_div[a].text, axis.original_size),
                                 stage().problem_size[a].origin};
        Stage& changed = job_.kernel.stages[0];
        changed.problem_size[a] = threads;
        changed.block[a] = {axis.size, origin_};
        changed.grid_div[a] = {axis.size + " * " + axis.merge, origin_};
        changed.arguments.push_back(static_cast<std::uint32_t>(job_.arguments.size()));
        job_.arguments.push_back({.name = thread_count_name(a),
                                  .origin = origin_,
                                  .type = ElementType::uint32,
                                  .value = {{"int(" + threads.text + ")", threads.origin}}});
    }

    /// The new file is beside the old one, so that it finds the same headers.
    void replace_file(const PlainKernel& kernel, Source& source) {
        const std::string ending = ".restructured" + traits_of(kernel.language).extensions.at(0);
        const std::string path = std::filesystem::path(kernel.path).replace_extension(ending);
        job_.files[path] = restructured_text(kernel, plan_);
        std::ranges::replace(source.files, kernel.path, path);
    }

    NamedValues completed(const NamedValues& given, const NamedValues& defaults, const Origin& origin) const {
        NamedValues values = defaults;
        for (const auto& [name, value] : given) {
            const auto parameter = std::ranges::find(job_.parameters, name, &Parameter::name);
            if (parameter == job_.parameters.end()) {
                fail_at(origin, fmt::format("unknown parameter '{}'{}", name,
                                            suggest(name, names_of(job_.parameters))));
            }
            const auto point = find_point({*parameter}, given);
            if (!point)
                fail_at(origin, fmt::format("{} is not among the values of '{}'", to_text(value), name));
            set_value(values, name, parameter->values[point->front()]);
        }
        return values;
    }

    void complete_configurations() {
        NamedValues defaults = values_at(job_.parameters, Point(job_.parameters.size()));
        for (const auto& [name, value] : untouched_) set_value(defaults, name, value);
        if (job_.baseline.empty()) job_.baseline_origin = origin_;
        job_.baseline = completed(job_.baseline, defaults, job_.baseline_origin);
        for (NamedValues& start : job_.search.start)
            start = completed(start, job_.baseline, job_.search.origin);
    }

    Job& job_;
    Code original_;
    Origin origin_;
    pp::WordSet words_;
    std::vector<PlainKernel> kernels_;
    RestructurePlan plan_;
    NamedValues untouched_;
};

}  // namespace

void restructure(Job& job) {
    if (!job.restructure.any()) return;
    if (job.kernel.stages.size() != 1)
        fail_at(job.restructure.origin, "'restructure' is for one kernel, not a pipeline");
    Restructurer(job).run();
}

}  // namespace tutti::detail
