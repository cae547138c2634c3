#pragma once

#include <map>
#include <string>
#include <vector>

#include "bundle/bundle.h"

namespace tutti::detail {

/// The part of the generated header that knows the job: which values a problem has, whether a choice fits
/// it, and how the choice is launched.
class HeaderRules {
public:
    /// `axes` are the expressions behind the lookup's sizes.
    HeaderRules(const Bundle& bundle, const std::string& name, const std::vector<Expression>& axes);

    /// Of the names that the header keeps to itself. An application may well have its own `blur_row`.
    static std::string own_prefix(const std::string& name) { return name + "_tutti"; }

    /// The names whose values the header's state holds, in order.
    const std::vector<std::string>& inputs() const { return inputs_; }
    /// Those that the application may give: constants without a formula, device attributes and `step`.
    bool is_given(const std::string& input) const { return !formulas_.contains(input); }
    /// The given constants that an input follows.
    std::vector<std::string> constants_behind(const std::string& input) const;
    static std::string axis_input(std::size_t axis) { return "tutti_size_" + std::to_string(axis); }

    /// The inputs as they were tuned.
    Scope tuned_scope(const BundledChoice& choice) const;
    /// These add a function to `definitions`, unless it is there already, and return its name.
    std::string fit_function(const BundledChoice& choice, const std::vector<std::string>& kernels);
    std::string axis_function(std::size_t axis);
    const std::string& definitions() const { return definitions_; }

private:
    std::vector<Expression> launch_numbers(const Stage& stage, const Scope& scope, Language language) const;
    std::string define(const std::string& result, const std::string& parameters, const std::string& body);

    const Bundle& bundle_;
    std::string name_;
    std::string prefix_;
    std::vector<Expression> axes_;
    std::vector<std::string> inputs_;
    std::map<std::string, Expression> formulas_;
    std::map<std::string, std::string> names_by_body_;
    std::vector<std::string> warned_;
    std::string definitions_;
};

}  // namespace tutti::detail
