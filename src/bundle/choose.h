#pragma once

#include <cstdint>

#include "bundle/bundle.h"

// The generated header chooses by the same rules, in report/assets/lookup.h.in.

namespace tutti::detail {

enum class Match : std::uint8_t { exact, architecture, nearest_size, portable, other_device };

struct Chosen {
    const BundledChoice* choice = nullptr;
    Match match = Match::exact;
    NamedValues constants;  ///< All those of the problem that was asked for.
};

/// `given` has some of the job's constants. The others follow their formulas, or stay as they were tuned.
/// Throws InputError if nothing fits.
Chosen choose(const Bundle& bundle, const DeviceModel& device, const NamedValues& given);

bool has_formula(const Job& job, const std::string& constant);

}  // namespace tutti::detail
