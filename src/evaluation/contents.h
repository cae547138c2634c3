#pragma once

#include <span>
#include <string>
#include <vector>

#include "compute/reference/reference.h"
#include "evaluation/launch_plan.h"

namespace tutti::detail {

/// The packed bytes of each of the job's arguments; empty where there are none.
using ArgumentBytes = std::vector<std::string>;

/// What each buffer holds before a launch. Outputs, and scratch without a fill, get none: they start as
/// poison.
ArgumentBytes initial_contents(const Job& job, const Scope& scope);
/// The same for one buffer, whose fill may use the `others`.
std::string initial_contents(const Job& job, const Argument& argument, const Scope& scope,
                             const ArgumentBytes& others);
/// The outputs that have an `expect` or `expect_file`.
ArgumentBytes stated_outputs(const Job& job, const Scope& scope, const ArgumentBytes& initial);
/// What a job's formulas give on the host, for each of its own arguments. Nothing if they are not the
/// reference.
std::vector<compute::Sample> formula_samples(const Job& job, const Scope& scope,
                                             const ArgumentBytes& initial);
/// A scalar, packed.
std::string scalar_bytes(const Job& job, const Argument& argument, const Scope& scope);

/// Gives every element the value of the first.
void repeat_first_element(std::span<char> array, ElementType type);
void fill_with_poison(std::span<char> array, ElementType type);

/// Whether the name in an expression is that of the argument, or of a part of it.
bool names_argument(std::string_view name, const Argument& argument);
bool names_a_parameter(const Job& job, const Expression& expression);
bool type_follows_a_parameter(const Job& job, const Argument& argument);

/// Equal for two scopes if the argument has the same type, shape, contents and stated output in both.
std::string contents_key(const Job& job, const Argument& argument, const Scope& scope);

}  // namespace tutti::detail
