#include "program/generator.h"

#include <fmt/core.h>

#include <filesystem>

#include "core/process.h"
#include "program/header_search.h"
#include "program/prepare.h"

namespace tutti::detail {
namespace {

/// Reads in slices, so that a command that prints for ever is stopped before it fills the memory.
std::string collect_generated(Child& child, double timeout_seconds, const std::stop_token& stop,
                              std::string& text) {
    const double deadline = steady_seconds() + timeout_seconds;
    constexpr double slice_seconds = 0.05;
    while (true) {
        const Channel::Reply slice = child.channel().receive_all(slice_seconds);
        text += slice.bytes;
        if (text.size() > source_size_limit)
            return fmt::format("printed over {} MB", source_size_limit >> 20);
        if (slice.state != Channel::State::timed_out) break;
        if (stop.stop_requested()) return "was stopped";
        if (steady_seconds() > deadline)
            return fmt::format("ran over compile_timeout, {} s", timeout_seconds);
    }
    // One that has closed its output may still run for long.
    while (!child.has_ended(slice_seconds) && steady_seconds() < deadline) {
        if (stop.stop_requested()) return "was stopped";
    }
    const Child::Ending ending = child.end();
    if (!ending.succeeded) return ending.description;
    return text.empty() ? "printed nothing" : "";
}

Generators::Output generate(const ChildSetup& setup, double timeout_seconds, const std::stop_token& stop,
                            bool may_retry = true) {
    try {
        Child child(setup);
        std::string text;
        const std::string failure = collect_generated(child, timeout_seconds, stop, text);
        if (failure.empty()) return {std::move(text)};
        // It may have been killed from outside, as when memory runs short.
        if (may_retry && failure.starts_with("was killed"))
            return generate(setup, timeout_seconds, stop, false);
        const std::string errors = child.take_output();
        return {"", fmt::format("the generator {} {}{}{}", setup.command[0], failure,
                                errors.empty() ? "" : ":\n", errors)};
    } catch (const std::system_error& error) {
        return {"", fmt::format("the generator could not be started: {}", error.what())};
    }
}

}  // namespace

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
    Output output = generate({.command = command, .folder = working_folder(), .channel_on_stdio = true},
                             job_.measure.compile_timeout, stop_);
    const std::lock_guard lock(mutex_);
    constexpr std::size_t memory_limit = std::size_t{256} << 20;
    remembered_bytes_ += output.text.size() + output.fault.size();
    if (remembered_bytes_ > memory_limit) {
        outputs_.clear();
        remembered_bytes_ = 0;
    }
    return outputs_.try_emplace(std::move(command), std::move(output)).first->second;
}

}  // namespace tutti::detail
