#pragma once

#include <memory>

#include "coordinator/plan.h"
#include "store/store.h"

namespace tutti::detail {

/// Opens the results to continue. Throws InputError, naming the change, if they are of another job.
/// With `overwrite`, the old results stay until this run has a result or is stopped by a signal.
std::unique_ptr<Store> open_results(const std::string& path, const Plan& plan, bool overwrite);

/// What differs, in words; empty if stored results are still valid.
std::vector<std::string> changes_between(const JobRecord& stored, const JobRecord& today);

/// Where the tuning clock stands after the stored runs.
double tuning_clock(const Results& results);

}  // namespace tutti::detail
