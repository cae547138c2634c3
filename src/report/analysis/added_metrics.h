#pragma once

#include <string>
#include <vector>

#include "store/results.h"

namespace tutti::detail {

/// The results with one more metric for each NAME=EXPRESSION, which may use those before it. It takes the
/// place of a metric with that name. Throws InputError.
Results with_metrics(Results results, const std::vector<std::string>& definitions);

/// Whether the text is NAME=EXPRESSION, and not the name of a metric that is there.
bool defines_a_metric(const Results& results, const std::string& text);
/// The NAME of NAME=EXPRESSION.
std::string defined_name(const std::string& definition);

}  // namespace tutti::detail
