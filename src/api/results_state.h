#pragma once

#include <memory>

#include "store/results.h"
#include "tutti/results.h"

namespace tutti::detail {

/// What public Results hold.
struct ResultsState {
    std::shared_ptr<const Results> results = std::make_shared<const Results>();
    std::vector<std::string> warnings;

    static const ResultsState& of(const tutti::Results& results) { return *results.state_; }
    static tutti::Results wrap(ResultsState state);
};

/// A row with everything but its columns.
tutti::Row row_of(const DeviceModel& model, const NamedValues& constants, const NamedValues& configuration,
                  const Measurement& measurement);

}  // namespace tutti::detail
