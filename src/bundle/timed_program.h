#pragma once

#include <map>
#include <optional>
#include <string>

#include "program/program.h"
#include "store/results.h"

namespace tutti::detail {

/// A winner's program, as results and bundles keep it.
struct TimedProgram {
    Program program;
    Binary binary;            ///< Without an image for host code, and where the image is lost.
    bool is_rebuilt = false;  ///< The timed image was lost, and the same compiler made this one.
};

/// What was compiled; for host code, without the entries that only tutti calls.
Program program_to_ship(const ProgramMaker& maker, const Job& job, const NamedValues& constants,
                        const NamedValues& configuration, const DeviceModel& device,
                        const std::string& toolchain);

using Attachments = std::map<std::string, std::string>;

/// Returns its name. The image is an attachment of its own, since many configurations may share one.
std::string attach_program(Attachments& attachments, const TimedProgram& timed);
/// Throws InputError if it is missing or damaged.
TimedProgram attached_program(const Attachments& attachments, const std::string& name);

/// The campaign's note that names the program of this configuration.
std::string program_note(NamedValues configuration);
/// Nothing unless the configuration has passed an audit in a release that keeps programs.
std::optional<TimedProgram> stored_program(const Results& results, const CampaignRecord& campaign,
                                           const NamedValues& configuration);

}  // namespace tutti::detail
