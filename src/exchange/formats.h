#pragma once

#include "exchange/recorded_table.h"

namespace tutti::detail::exchange {

/// How to read the results of one other tuner.
struct Format {
    const char* name;
    const char* table_key;
    const char* header_key;  ///< The rows cannot be read before this member, if the file has it.
    bool may_be_unclosed;
    /// Called once, before the first row is read.
    void (*read_header)(const Json& header, const Json& first_row, RecordedTable& table);
    RecordedRow (*read_row)(const Json& header, const Json& row, const RecordedTable& table);
};

extern const Format kernel_tuner_format;
extern const Format t4_format;
extern const Format ktt_format;

}  // namespace tutti::detail::exchange
