#include "worker/application/application_run.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "backends/device.h"
#include "core/clock.h"
#include "core/hash.h"
#include "job/document.h"
#include "job/output_pattern.h"
#include "program/application.h"
#include "worker/application/file_comparison.h"
#include "worker/compiling/compile_scratch.h"

namespace tutti::detail {
namespace {

std::optional<std::string> find_printed(const OutputPattern& pattern, const KeptResult& result) {
    std::optional<std::string> found = pattern.find_last(result.output);
    return found ? found : pattern.find_last(result.errors);
}

/// Programs look for the libraries of their own build in its folder, which is gone.
std::string library_path_for(const FolderImage& built, const std::string& folder) {
    std::set<std::string> own;
    for (const auto& [name, entry] : built) {
        if (name.ends_with(".so") || name.find(".so.") != std::string::npos)
            own.insert((std::filesystem::path(folder) / name).parent_path());
    }
    std::vector<std::string> folders(own.begin(), own.end());
    const char* inherited = std::getenv("LD_LIBRARY_PATH");
    if (inherited != nullptr && *inherited != '\0') folders.emplace_back(inherited);
    return join(folders, ":");
}

std::string read_run_file(const std::string& folder, const std::string& name, Status status,
                          std::string_view complaint) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error))
        throw DeviceError(status, fmt::format("{} {}", complaint, name));
    return read_file(path);
}

std::string hint_on_start(const KeptCommand& command) {
    if (command.words.empty() || command.words.front().find('/') != std::string::npos) return "";
    std::error_code error;
    const bool is_here = std::filesystem::exists(command.folder + "/" + command.words.front(), error);
    return is_here ? "; write ./" + command.words.front() : "";
}

}  // namespace

ApplicationRun::ApplicationRun(const Job& job, const DeviceInfo& device, const Request& request,
                               std::uint32_t position, const Announce& announce)
    : limits_(job.measure),
      verifies_(job.verify.is_enabled),
      application_(job.application.value()),
      position_(position),
      announce_(announce),
      scope_(application_scope(job, request.constants, request.configurations.at(position).values,
                               device.model)),
      built_(unpack_folder(request.configurations[position].binary.image)) {
    scope_.values["device.ordinal"] = std::int64_t{device.ordinal};
    Hasher hasher;
    hasher.add(request.configurations[position].binary.image).add(interpolate(application_.input, scope_));
    hasher.add(command_line_text(filled_command(application_.run, scope_),
                                 filled_variables(application_.environment, scope_)));
    identity_ = hasher.digest().substr(0, 16);
}

KeptCommand ApplicationRun::command_in(const std::string& folder, const CommandTemplate& words) const {
    KeptCommand command{filled_command(words, scope_),
                        {{"PWD", folder}, {"LD_LIBRARY_PATH", library_path_for(built_, folder)}},
                        folder};
    for (auto& variable : filled_variables(application_.environment, scope_))
        command.environment.push_back(std::move(variable));
    return command;
}

RunFigures ApplicationRun::run_once(Phases& phases) const {
    begin(Step::Activity::preparing, limits_.reference_timeout);
    const CompileScratch scratch;
    const std::string& folder = scratch.path();
    write_folder(application_.files, folder);
    write_folder(built_, folder);
    KeptCommand command = command_in(folder, application_.run);
    if (const std::string input = interpolate(application_.input, scope_); !input.empty())
        command.input = read_run_file(folder, input, Status::launch_error, "'files' lacks the run's stdin,");
    // A copy from before would pass for the run's own.
    for (const auto& [written, right] : application_.expect_files)
        std::filesystem::remove_all(std::filesystem::path(folder) / written);

    begin(Step::Activity::running, limits_.run_timeout);
    const KeptResult result = run_kept(command);
    phases.benchmark_ms += static_cast<float>(result.wall_ms);
    if (!result.has_started) throw DeviceError(Status::launch_error, result.ending + hint_on_start(command));
    if (!result.succeeded)
        throw DeviceError(Status::crash, fmt::format("the program {}{}", result.ending, result.last_words()));

    begin(Step::Activity::verifier, limits_.reference_timeout);
    const double start = steady_seconds();
    if (verifies_) {
        check_patterns(result);
        check_files(folder);
        check_by_command(folder, result);
    }
    RunFigures figures{result.wall_ms, result.wall_ms};
    if (!application_.time.empty())
        figures.time_ms = read_figure("the time", application_.time, result) * application_.ms_per_time_unit;
    if (figures.time_ms <= 0) {
        throw DeviceError(Status::wrong_result,
                          fmt::format("it printed a time of {} ms, which cannot be ranked", figures.time_ms));
    }
    for (const auto& [name, pattern] : application_.metrics)
        figures.metrics.push_back(read_figure(name, pattern, result));
    phases.verify_ms += static_cast<float>((steady_seconds() - start) * 1e3);
    return figures;
}

bool ApplicationRun::is_verified_without_a_run() const {
    if (!verifies_ || application_.verify.empty()) return false;
    begin(Step::Activity::verifier, limits_.reference_timeout);
    const CompileScratch scratch;
    write_folder(application_.files, scratch.path());
    write_folder(built_, scratch.path());
    for (const auto& [written, right] : application_.expect_files)
        std::filesystem::remove_all(std::filesystem::path(scratch.path()) / written);
    return run_kept(command_in(scratch.path(), application_.verify)).succeeded;
}

void ApplicationRun::check_patterns(const KeptResult& result) const {
    for (const Expression& expected : application_.expect) {
        const OutputPattern pattern(expected, scope_);
        if (find_printed(pattern, result)) continue;
        throw DeviceError(Status::wrong_result,
                          fmt::format("'{}' is not in the output{}", pattern.text(), result.last_words()));
    }
}

void ApplicationRun::check_files(const std::string& folder) const {
    for (const auto& [name, right_name] : application_.expect_files) {
        const std::string place = place_of_listed_file(interpolate(right_name, scope_));
        // Not from the run's folder, where the program could have written over it.
        const auto right = application_.files.find(place);
        if (right == application_.files.end())
            fail_at(right_name.origin, fmt::format("'{}' is not among the application's 'files'", place));
        const std::string written =
            read_run_file(folder, name, Status::wrong_result, "the program did not write");
        if (const auto difference =
                file_difference(written, right->second.bytes, application_.rtol, application_.atol))
            throw DeviceError(Status::wrong_result,
                              fmt::format("{} is not like {}: {}", name, place, *difference));
    }
}

void ApplicationRun::check_by_command(const std::string& folder, const KeptResult& result) const {
    if (application_.verify.empty()) return;
    KeptCommand command = command_in(folder, application_.verify);
    command.input = result.output;
    const KeptResult verdict = run_kept(command);
    if (!verdict.has_started)
        fail_at(application_.verify.front().origin, "'verify': " + verdict.ending + hint_on_start(command));
    if (!verdict.succeeded) {
        throw DeviceError(Status::wrong_result, fmt::format("the command that verifies it {}{}",
                                                            verdict.ending, verdict.last_words()));
    }
}

double ApplicationRun::read_figure(const std::string& name, const Expression& pattern,
                                   const KeptResult& result) const {
    const OutputPattern filled(pattern, scope_);
    const std::optional<std::string> printed = find_printed(filled, result);
    if (!printed) {
        throw DeviceError(Status::wrong_result, fmt::format("the pattern of {}, '{}', is not in the output{}",
                                                            name, filled.text(), result.last_words()));
    }
    const double figure = printed_number(*printed).value_or(NAN);
    if (!std::isfinite(figure)) {
        throw DeviceError(
            Status::wrong_result,
            fmt::format("the pattern of {} captured '{}', which is no finite number", name, *printed));
    }
    return figure;
}

}  // namespace tutti::detail
