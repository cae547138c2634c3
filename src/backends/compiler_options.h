#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "program/program.h"

namespace tutti::detail {

/// Whether one of the job's own options starts in one of these ways.
inline bool has_option(const Program& program, std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(program.options, [&](std::string_view option) {
        return std::ranges::any_of(starts, [&](std::string_view start) { return option.starts_with(start); });
    });
}

}  // namespace tutti::detail
