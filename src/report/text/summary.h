#pragma once

#include <string>

#include "store/results.h"

namespace tutti::detail {

/// The text that ends `tune`: each campaign's winner, interval, ties, gain and failures; the portable choice;
/// flagged devices; where the time went and what would help.
std::string summary_text(const Results& results);

/// Whether any campaign has a configuration that can be crowned.
bool has_winner(const Results& results);

}  // namespace tutti::detail
