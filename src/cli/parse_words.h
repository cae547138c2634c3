#pragma once

#include "cli/command.h"

namespace tutti::detail {

/// Reads `words` as a command line into the options that `declare` names. Throws InputError.
void parse_words(const std::vector<std::string>& words, const std::function<void(Options&)>& declare);

}  // namespace tutti::detail
