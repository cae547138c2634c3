#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bundle/bundle.h"
#include "report/export/shipped_rows.h"

namespace tutti::detail {

/// Gives a program the binary that the results lack, if it can.
using BinaryFinder = std::function<void(TimedProgram& timed, const BundledChoice& choice)>;

/// With one choice for each row, in their order. `job` is the stored one.
Bundle bundle_of(const Results& results, const Job& job, const std::vector<ShippedRow>& rows,
                 const BinaryFinder& find_binary = {});

/// The file of the campaigns' kernels. Throws InputError if there is none that the runtime can launch.
std::string bundle_file(const Results& results, const Campaigns& campaigns, const BinaryFinder& find_binary);

}  // namespace tutti::detail
