#pragma once

#include <string>
#include <string_view>

#include "store/results.h"

namespace tutti::detail {

/// Appends the record's cereal encoding to `bytes`.
void encode_record(const Record& record, std::string& bytes);
/// Throws InputError unless `bytes` is exactly one record. Memory stays in proportion to `bytes`.
Record decode_record(std::string_view bytes);
/// The same for a record in a journal of format version 1.
Record decode_version_1_record(std::string_view bytes);

}  // namespace tutti::detail
