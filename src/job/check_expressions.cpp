#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "job/item_type.h"
#include "job/problem.h"
#include "job/sections.h"

namespace tutti::detail {
namespace {

using Names = std::vector<std::string>;

Names with_names(Names names, const Names& more) {
    names.insert(names.end(), more.begin(), more.end());
    return names;
}

class ExpressionChecker {
public:
    explicit ExpressionChecker(const Job& job)
        : job_(job), common_(with_names(names_of(job.parameters), names_of(job.constants))) {
        for (const auto& entry : scope_of({}, generic_device()).values) common_.push_back(entry.first);
        in_launch_ = with_names(common_, {"step"});
        for (const Argument& argument : job.arguments)
            value_names_[argument.name] = names_of_values(argument);
    }

    void check_space() const {
        for (const Expression& restriction : job_.restrictions) check_tuned(restriction, common_);
        Names known = with_names(common_, quantities_of(job_));
        for (const auto& [name, expression] : job_.metrics) {
            check_tuned(expression, known);
            known.push_back(name);
        }
    }

    void check_kernel() const {
        check_code(job_.kernel);
        if (job_.verify.reference) check_code(*job_.verify.reference);
        if (job_.verify.verifier) check_code(*job_.verify.verifier);
        for (const Argument& argument : job_.arguments) check_argument(argument);
    }

private:
    static void check_all(const std::vector<Expression>& expressions, const Names& known) {
        for (const Expression& expression : expressions) {
            if (!expression.empty()) check_names(expression, known);
        }
    }

    /// These may name parameters that restructuring has yet to supply.
    void check_tuned(const Expression& expression, const Names& known) const {
        check_names(expression, job_.restructure.any() ? names_in(expression) : known);
    }

    void check_code(const Code& code) const {
        for (const Source& source : code.sources) {
            for (const Expression& option : source.options) check_all(interpolated_parts(option), common_);
        }
        for (const Stage& stage : code.stages) {
            check_all(interpolated_parts(stage.function), common_);
            check_all({stage.repeat}, common_);
            check_all(stage.launch_expressions(), in_launch_);
        }
    }

    void check_argument(const Argument& argument) const {
        check_all(argument.shape, common_);
        check_all(argument.value, in_launch_);
        for (const Slice& slice : argument.compared) check_all({slice.start, slice.stop}, common_);
        check_contents(argument.fill, argument, true);
        check_contents(argument.expect, argument, false);
    }

    void check_contents(const Contents& contents, const Argument& owner, bool is_fill) const {
        for (const Contents& field : contents.fields) check_contents(field, owner, is_fill);
        const bool is_address = contents.kind == Contents::Kind::address;
        if (contents.kind != Contents::Kind::expression && !is_address) return;
        const Origin& origin = contents.text.origin;
        Names known = owner.is_scalar() ? in_launch_ : with_names(common_, {"i"});
        const Names used = names_in(contents.text);
        if (is_fill) known.emplace_back("random");  // For the suggestion after a slip in "random".
        if (lists_name(used, "random") && !has_argument("random") && !lists_name(common_, "random")) {
            fail_at(origin, "\"random\" stands alone in a fill; scale it with 'random_scale'");
        }
        if (!owner.is_scalar() && lists_name(used, "i") && (lists_name(common_, "i") || has_argument("i"))) {
            fail_at(origin, "'i' is the element's index here: rename the job's own 'i'");
        }
        for (const Argument& argument : job_.arguments) {
            const bool is_target = is_address && !argument.is_scalar();
            if (owner.is_scalar() && !is_target) continue;
            const Names own = is_target ? Names{argument.name} : value_names_.at(argument.name);
            if (std::ranges::find_first_of(used, own) != used.end())
                check_use(argument, is_fill && !is_target ? &owner : nullptr, origin);
            known.insert(known.end(), own.begin(), own.end());
        }
        check_names(contents.text, known);
    }

    /// "x", or "p.mass" for each field, and "z.real" and "z.imag" for a complex one.
    Names names_of_values(const Argument& argument) const {
        Names names;
        for (const Field& field : first_item_type(job_, argument).fields) {
            const std::string name = field.path.empty() ? argument.name : argument.name + "." + field.path;
            names.push_back(name);
            if (field.is_complex) names.insert(names.end(), {name + ".real", name + ".imag"});
        }
        return names;
    }

    void check_use(const Argument& used, const Argument* filled, const Origin& origin) const {
        const bool passes_its_namesake = used.value.size() == 1 && used.value.front().text == used.name;
        if (lists_name(common_, used.name) && !passes_its_namesake) {
            fail_at(origin,
                    fmt::format("'{}' names an argument, and a constant or parameter too", used.name));
        }
        if (used.memory == Memory::local) {
            fail_at(origin, fmt::format("'{}' is local memory, which has no initial value", used.name));
        }
        if (filled != nullptr && !used.is_scalar() && &used >= filled) {
            fail_at(origin,
                    fmt::format("a fill can use earlier arrays only, and '{}' is not one", used.name));
        }
    }

    bool has_argument(std::string_view name) const {
        return std::ranges::find(job_.arguments, name, &Argument::name) != job_.arguments.end();
    }

    const Job& job_;
    Names common_;
    Names in_launch_;
    std::map<std::string, Names> value_names_;  ///< By argument.
};

}  // namespace

void check_space_expressions(const Job& job) { ExpressionChecker(job).check_space(); }

void check_kernel_expressions(const Job& job) { ExpressionChecker(job).check_kernel(); }

}  // namespace tutti::detail
