#pragma once

#include <string>

#include "job/job.h"
#include "program/flatten.h"

namespace tutti::detail {

pp::Setting setting_of(const std::string& name, const Value& value, Passing passing, Language language);

/// Whether the value would reach past the end of its line, as an open comment does.
bool escapes_its_line(const pp::Setting& setting);

/// The line that gives the setting to the source.
std::string declaration_of(const pp::Setting& setting, const Value& value, Language language);

}  // namespace tutti::detail
