#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "job/document.h"
#include "job/npy.h"
#include "tuning/tuning.h"
#include "tutti/job.h"

namespace tutti::detail {

/// What a public Job holds: a job file's text, and files in memory. Changing a job makes a new state.
struct JobState {
    std::string path;
    std::string folder;
    std::string text;
    std::optional<Node> edited;         ///< Once a key is set, this replaces `text`.
    std::vector<std::string> warnings;  ///< Of the T1 file that `edited` came from.
    std::map<std::string, std::shared_ptr<const std::string>> files;
    std::map<std::string, std::shared_ptr<const NpyArray>> arrays;

    /// Only for the Python module, which lends its arrays and has callbacks.
    SharedFiles lent;
    /// The arguments that the verifier takes, if not all. It is given copies, so each one costs time.
    std::optional<std::vector<std::uint32_t>> verified;
    std::function<void(Plan&)> adjust;

    /// Only for the command line, which lays its flags over a job file, or tunes a recorded table.
    std::function<Job()> prepare;
    std::optional<Subject> subject;
    std::function<std::string()> signal_name;

    std::string current_text() const { return edited ? format_toml(*edited) : text; }
    /// The checked job with all its files, and with the constants that `pinned` names set.
    Job prepared(const NamedValues& pinned = {}) const;

    static const JobState& of(const tutti::Job& job) { return *job.state_; }
    static tutti::Job wrap(JobState state);
};

}  // namespace tutti::detail
