#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/results.h"

namespace tutti::detail {

/// What is known of the direction of another tuner's objective, which its files seldom record.
struct Direction {
    std::optional<bool> maximize;  ///< The user's word, which overrules the file.
    std::vector<Objective> known;  ///< From other results; one of the same name settles it.
    bool is_needed = false;        ///< A doubt is then an error. Otherwise time takes the objective's place.
};

/// Reads our results, a Kernel Tuner cache, or T4 or KTT results, gzipped or not. Throws InputError.
Results read_any_results(const std::string& path, const Direction& direction = {});

}  // namespace tutti::detail
