#include "slurm/queue.h"

#include <fmt/core.h>

#include <cctype>
#include <filesystem>
#include <set>
#include <sstream>

#include "core/process.h"
#include "slurm/job_array.h"

namespace tutti::detail {
namespace {

constexpr std::string_view comment_start = "tutti:";

std::string real_path_of(const std::string& path) {
    std::error_code unreadable;
    const auto real =
        std::filesystem::weakly_canonical(std::filesystem::absolute(path, unreadable), unreadable);
    return unreadable ? path : real.string();
}

}  // namespace

std::string queue_comment(const std::string& results_path) {
    return std::string(comment_start) + real_path_of(results_path);
}

std::vector<QueuedJob> queued_jobs_writing(const std::string& results_path) {
    return queued_jobs_writing_any({results_path});
}

std::vector<QueuedJob> queued_jobs_writing_any(const std::vector<std::string>& results_paths) {
    std::set<std::string> wanted;
    for (const std::string& path : results_paths) wanted.insert(real_path_of(path));
    constexpr double patience_seconds = 5;
    std::istringstream lines(
        run_command({{"squeue", "--me", "--noheader", "--array", "--format=%i|%T|%r|%k"}}, patience_seconds)
            .output);
    std::vector<QueuedJob> jobs;
    for (std::string line; std::getline(lines, line);) {
        std::istringstream fields(line);
        QueuedJob job;
        std::string comment;
        for (std::string* field : {&job.id, &job.state, &job.reason}) std::getline(fields, *field, '|');
        if (!std::getline(fields, comment) || !comment.starts_with(comment_start)) continue;
        std::string path = comment.substr(comment_start.size());
        if (const std::size_t mark = job.id.find('_'); mark != std::string::npos) {
            path = for_task(path, job.id.substr(mark + 1));
        }
        if (job.reason == "None") job.reason.clear();
        if (wanted.contains(real_path_of(path))) jobs.push_back(std::move(job));
    }
    return jobs;
}

std::string describe(const QueuedJob& job) {
    std::string state = job.state;
    for (char& letter : state) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return fmt::format("Slurm job {} is {}{}", job.id, state,
                       job.reason.empty() ? "" : " (" + job.reason + ")");
}

}  // namespace tutti::detail
