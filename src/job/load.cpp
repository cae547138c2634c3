#include "job/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/files.h"
#include "job/sections.h"
#include "job/t1.h"

namespace tutti::detail {
namespace {

Job job_at(const std::string& path) {
    return {.path = path, .folder = folder_of(path), .text = read_file(path, max_job_bytes)};
}

void read_own_code(const Node& root, Job& job, bool needs_kernel, const NamedValues& pinned) {
    const bool is_application = root.find("application") != nullptr;
    const Node* kernel = needs_kernel && !is_application ? &root.at("kernel") : root.find("kernel");
    if (kernel != nullptr) {
        check_kernel_keys(*kernel);
        read_restructuring(*kernel, job);
    }
    read_space(root, job, pinned);
    if (is_application) read_application(root, job);
    read_arguments(root, job);
    if (kernel != nullptr) {
        read_kernel(root, job);
        read_verification(root, job);
    }
}

void read_document(const Node& root, Job& job, bool needs_kernel, const NamedValues& pinned) {
    refuse_misplaced_settings(root);
    root.allow_only({"kernel", "stages", "constants", "parameters", "space", "arguments", "verify", "measure",
                     "search", "metrics", "types", "application", "compute"});
    if (root.find("compute") != nullptr) {
        read_compute(root, job, pinned);
        read_verification(root, job);
    } else {
        read_own_code(root, job, needs_kernel, pinned);
    }
    read_metrics(root, job);
    read_search(root, job);
    read_measure(root, job);
    check_application_quantities(root, job);
    check_space_expressions(job);
    if (needs_kernel) check_kernel_expressions(job);
}

bool is_t1(const Job& job) {
    const std::size_t start = job.text.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
    return job.path.ends_with(".json") || (start != std::string::npos && job.text[start] == '{');
}

Node parsed(const Job& job, bool needs_kernel) {
    if (!is_t1(job)) return parse_toml(job.text, job.path);
    const Node t1 = parse_json(job.text, job.path);
    Translation translation =
        needs_kernel ? translate_t1(t1, job.folder, job.folder) : translate_t1_space(t1);
    for (const std::string& warning : translation.warnings) warn(warning);
    return std::move(translation.document);
}

}  // namespace

Node document_of(const Job& job) { return parsed(job, true); }

Job read_job(Job job, const NamedValues& pinned) {
    read_document(document_of(job), job, true, pinned);
    return job;
}

Job load_job(const std::string& path) { return load_job(path, {}); }

Job load_job(const std::string& path, const NamedValues& pinned) { return read_job(job_at(path), pinned); }

Job load_search_space(const std::string& path, const NamedValues& pinned) {
    Job job = job_at(path);
    read_document(parsed(job, false), job, false, pinned);
    require_parameters(job);
    return job;
}

void require_parameters(const Job& job) {
    if (!job.parameters.empty() || job.restructure.any()) return;
    if (job.compute) fail_at({job.path}, "nothing to tune: the formulas are the work of a single thread");
    fail_at({job.path}, "nothing to tune: add [parameters], or restructure = true in [kernel]");
}

NamedValues changed_problem(const Job& job, NamedValues problem, const NamedValues& changes) {
    // The constants of a T1 file are plain numbers.
    const Node root = is_t1(job) ? Node{} : parse_toml(job.text, job.path);
    for (const auto& [name, value] : with_derived_constants(root, problem, changes, {job.path}))
        set_value(problem, name, value);
    return problem;
}

std::vector<Expression> written_problem_size(const Job& job) {
    if (!job.restructure.any()) return job.kernel.stages.front().problem_size;
    const Node root = parse_toml(job.text, job.path);
    const std::vector<const Node*> stages = repeated_section(root, "stages");
    const Node* own = stages.empty() ? nullptr : stages.front()->find("problem_size");
    return (own != nullptr ? *own : root.at("kernel").at("problem_size")).expressions();
}

std::string convert_to_toml(const std::string& path, const std::string& destination) {
    Job job = job_at(path);
    if (!is_t1(job)) fail_at({path}, "not a T1 file, which is JSON");
    Translation translation = translate_t1(parse_json(job.text, path), job.folder,
                                           destination.empty() ? job.folder : folder_of(destination));
    try {
        read_document(translation.document, job, true, {});
        require_parameters(job);
    } catch (const InputError& error) {
        translation.warnings.push_back(fmt::format("mend this before tuning: {}", error.what()));
    }
    std::string text = toml_comment("Converted from " + std::filesystem::path(path).filename().string());
    for (const std::string& warning : translation.warnings) {
        warn(warning);
        text += toml_comment(warning);
    }
    return text + format_toml(translation.document);
}

}  // namespace tutti::detail
