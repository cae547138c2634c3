#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "core/files.h"
#include "job/job.h"

namespace tutti::detail {

/// Runs a job's generator commands, and remembers what they printed. Safe to call from several threads.
class Generators {
public:
    struct Output {
        std::string text;
        std::string fault;  ///< Empty if the command succeeded.
    };

    Generators(const Job& job, std::stop_token stop) : job_(job), stop_(std::move(stop)) {}

    Output run(const Source& source, const NamedValues& configuration);

private:
    std::string working_folder();

    const Job& job_;
    std::stop_token stop_;
    std::mutex mutex_;
    std::map<std::vector<std::string>, Output> outputs_;
    std::size_t remembered_bytes_ = 0;
    std::optional<TemporaryFolder> stand_in_;
};

}  // namespace tutti::detail
