#include "program/generator.h"

#include <fmt/core.h>

#include <filesystem>

#include "core/process.h"
#include "program/prepare.h"

namespace tutti {

/// A node that cannot see the job's folder gets a copy of the files that travel with the job.
std::string Generators::working_folder() {
    namespace fs = std::filesystem;
    std::error_code error;
    if (fs::is_directory(job_.folder, error)) return job_.folder;
    const std::lock_guard lock(mutex_);
    const bool is_new = !stand_in_;
    if (is_new) stand_in_.emplace();
    const auto inside = [&](const std::string& path) {
        return stand_in_->path() / (fs::path(job_.folder) / path).lexically_normal().relative_path();
    };
    if (!is_new) return inside("");
    fs::create_directories(inside(""));
    for (const auto& [path, bytes] : job_.files) {
        if (is_data_file(job_, path)) continue;
        fs::create_directories(inside(path).parent_path());
        write_file(inside(path), bytes);
        fs::permissions(inside(path), fs::perms::owner_all);
    }
    return inside("");
}

Generators::Output Generators::run(const Source& source, const NamedValues& configuration) {
    std::vector<std::string> command = source.generator;
    for (const auto& [name, value] : configuration)
        command.push_back(fmt::format("{}={}", name, to_text(value)));
    {
        const std::lock_guard lock(mutex_);
        if (const auto found = outputs_.find(command); found != outputs_.end()) return found->second;
    }
    CommandResult result =
        run_command({.command = command, .folder = working_folder()}, job_.measure.compile_timeout);
    Output output;
    if (result.succeeded && !result.output.empty()) {
        output.text = std::move(result.output);
    } else {
        output.fault = fmt::format("the generator {} {}{}{}", command[0],
                                   result.succeeded ? "printed nothing" : result.ending,
                                   result.errors.empty() ? "" : ":\n", result.errors);
    }
    const std::lock_guard lock(mutex_);
    constexpr std::size_t memory_limit = std::size_t{256} << 20;
    remembered_bytes_ += output.text.size() + output.fault.size();
    if (remembered_bytes_ > memory_limit) {
        outputs_.clear();
        remembered_bytes_ = 0;
    }
    return outputs_.try_emplace(std::move(command), std::move(output)).first->second;
}

}  // namespace tutti
