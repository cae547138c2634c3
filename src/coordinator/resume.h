#pragma once

#include <memory>
#include <optional>

#include "coordinator/plan.h"
#include "store/store.h"

namespace tutti::detail {

/// Opens the results to continue. Throws InputError, naming the change, if they are of another job, or
/// if its compilers would now read other libraries or headers.
/// With `overwrite`, the old results stay until this run has a result or is stopped by a signal.
std::unique_ptr<Store> open_results(const std::string& path, const Plan& plan, bool overwrite);

/// What differs, in words; empty if stored results are still valid.
std::vector<std::string> changes_between(const JobRecord& stored, const JobRecord& today);

/// Why the run must end, if these new notes show that the campaign's programs were not all built from the
/// same libraries and headers.
std::optional<std::string> conflicting_input(const Campaign& stored, const NamedValues& notes);

/// Where the tuning clock stands after the stored runs.
double tuning_clock(const Results& results);

/// The constants that tell campaigns apart: those that the job lists, or listed in an earlier run.
std::vector<std::string> keys_of_problems(const Job& job, const Results& stored);
/// Makes the stored campaigns list them, even those that this run leaves alone.
void relabel_campaigns(const Job& job, Store& store);

}  // namespace tutti::detail
