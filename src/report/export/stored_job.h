#pragma once

#include <optional>

#include "bundle/timed_program.h"
#include "job/job.h"

// Results hold their job's text and sources, so none of this opens the job's files or runs its commands.

namespace tutti::detail {

/// The job without its data files. Its `derived_constants` are all the formulas that every campaign obeys.
/// Throws InputError if the results have no job, as when they were imported.
Job stored_job(const Results& results);

/// Source::compiler for the compiler that the campaign used.
std::string compiler_of(const CampaignRecord& campaign, Language language);

/// The stored program, or else one that is made again from the stored sources and has no binary. Nothing for
/// an application, and where a generator would have to run.
std::optional<TimedProgram> program_of(const Results& results, const Job& job, const CampaignRecord& campaign,
                                       const NamedValues& configuration);

}  // namespace tutti::detail
