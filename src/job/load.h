#pragma once

#include <string>

#include "job/job.h"

namespace tutti::detail {

struct Node;

/// The keys in a job's text, which is TOML or T1. Only its path, folder and text need be set.
Node document_of(const Job& job);
/// The one validator: fills in a job that has only its path, folder and text.
Job read_job(Job job, const NamedValues& pinned);

/// As load_job, but each constant that `pinned` names takes that value, and what is computed from it follows.
Job load_job(const std::string& path, const NamedValues& pinned);

/// A job's constants, parameters and restrictions. Its kernel may be absent or, in a T1 file, broken.
Job load_search_space(const std::string& path, const NamedValues& pinned = {});

/// Refuses a job with no parameters, which can only be checked and run.
void require_parameters(const Job& job);

/// One problem's constants after `changes`, which those computed from them follow.
NamedValues changed_problem(const Job& job, NamedValues problem, const NamedValues& changes);

/// The first stage's problem size as the user wrote it. Restructuring rounds up the one in the stage.
std::vector<Expression> written_problem_size(const Job& job);

/// A T1 file as a TOML job, whose paths suit a file named `destination`; if that is empty, one beside it.
std::string convert_to_toml(const std::string& path, const std::string& destination);

}  // namespace tutti::detail
