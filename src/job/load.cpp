#include "job/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/files.h"
#include "job/sections.h"

namespace tutti {
namespace {

Job job_at(const std::string& path) {
    Job job{.path = path, .text = read_file(path, max_job_bytes)};
    job.folder = std::filesystem::canonical(std::filesystem::absolute(path).parent_path());
    return job;
}

void read_document(const Node& root, Job& job, bool needs_kernel) {
    root.allow_only({"kernel", "stages", "constants", "parameters", "space", "arguments", "verify", "measure",
                     "search", "metrics"});
    const Node* kernel = needs_kernel ? &root.at("kernel") : root.find("kernel");
    if (kernel != nullptr) {
        kernel->allow_only({"file", "language", "generator", "function", "options", "include_paths",
                            "parameters_as", "needs", "problem_size", "block", "grid_div", "shared_memory",
                            "returns_time", "restructure"});
        read_restructuring(*kernel, job);
    }
    read_space(root, job);
    read_arguments(root, job);
    if (kernel != nullptr) {
        read_kernel(root, job);
        read_verification(root, job);
    }
    read_metrics(root, job);
    read_search(root, job);
    read_measure(root, job);
    check_expressions(job);
}

}  // namespace

Job load_job(const std::string& path) {
    Job job = job_at(path);
    read_document(parse_toml(job.text, path), job, true);
    return job;
}

Job load_search_space(const std::string& path) {
    Job job = job_at(path);
    read_document(parse_toml(job.text, path), job, false);
    return job;
}

}  // namespace tutti
