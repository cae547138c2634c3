#pragma once

// The steps of load_job, in the order in which they run. Each may rely on those before it.

#include "job/document.h"
#include "job/job.h"

namespace tutti::detail {

/// Of parameters, constants, arguments, stages and metrics.
inline constexpr std::size_t max_job_entries = 1000;

void check_kernel_keys(const Node& kernel);
void read_restructuring(const Node& kernel, Job& job);
/// [constants], [parameters] and [space]. A constant that `pinned` names takes that value.
void read_space(const Node& root, Job& job, const NamedValues& pinned);
/// Parameters that its baseline leaves out keep the values that the job's baseline has so far.
void read_space_table(const Node& table, Job& job);
/// In place of the space, the arguments and the kernel.
void read_compute(const Node& root, Job& job, const NamedValues& pinned);
/// In place of the arguments, the kernel and the verification.
void read_application(const Node& root, Job& job);
void read_arguments(const Node& root, Job& job);
/// [kernel] and [[stages]].
void read_kernel(const Node& root, Job& job);
void read_verification(const Node& root, Job& job);
void read_metrics(const Node& root, Job& job);
/// Names the right table for a key of [search] or [measure] that stands in this one.
void refuse_misplaced_settings(const Node& table);
void read_search(const Node& root, Job& job);
void read_measure(const Node& root, Job& job);
void check_application_quantities(const Node& root, const Job& job);
/// The syntax and names of restrictions and metrics.
void check_space_expressions(const Job& job);
/// Those of all other expressions.
void check_kernel_expressions(const Job& job);

/// `files`, `language`, `generator` and `options` of a table.
std::vector<Source> read_sources(const Node& table, const Code* fallback);
/// The reference or the verifier.
Code read_helper_code(const Node& table, const Job& job);
/// Says which languages can be restructured.
[[noreturn]] void refuse_restructuring(const Job& job);
/// The tables of a [[name]] section; none if it is absent.
std::vector<const Node*> repeated_section(const Node& root, const std::string& name);
/// Refuses a name that cannot be a macro and a column, or that the job already uses.
void check_new_name(const Node& entry, const Job& job);
/// A table of parameters' values, completed from `defaults` and from parameters with one value.
NamedValues read_configuration(const Node& table, const Job& job, const NamedValues& defaults);
/// `changes` to the constants of `problem`, then the new value of each constant that is computed from them.
NamedValues with_derived_constants(const Node& root, const NamedValues& problem, NamedValues changes,
                                   const Origin& origin);
/// The job's own spelling of the value, so that 4 means a listed 4.0 or "4".
Value as_listed_in(const Parameter& parameter, const Value& value);
/// The first of each set of values that Python holds equal.
std::vector<Value> without_repeats(const std::vector<Value>& values);
/// The absolute folder of a file, which need not exist.
std::string folder_of(const std::string& path);
/// `path`, which opens from the folder `from`, as it opens from the folder `to`.
std::string rebased_path(const std::string& path, const std::string& from, const std::string& to);
/// A key of Job::files.
std::string file_key(const Node& path);
std::vector<std::string> names_of(const std::vector<Parameter>& parameters);
bool lists_name(const std::vector<std::string>& names, std::string_view name);

}  // namespace tutti::detail
