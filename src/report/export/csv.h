#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"

namespace tutti::detail {

/// One field, quoted where needed. Text that a spreadsheet would run as a formula gets an apostrophe in
/// front.
std::string csv_text(std::string_view text);
/// Numbers stay numbers, negative ones too.
std::string csv_field(const Value& value);
/// The fields, joined by commas and ended by a newline.
std::string csv_line(const std::vector<Value>& fields);

}  // namespace tutti::detail
