#include "program/prepare.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "core/files.h"
#include "job/load.h"
#include "job/npy.h"
#include "program/header_search.h"
#include "program/restructure.h"
#include "program/tokens.h"

namespace tutti {
namespace {

/// Every rank holds a copy of every file.
constexpr std::size_t bundle_size_limit = std::size_t{1} << 33;

bool names_a_data_file(const Contents& contents) {
    return contents.kind == Contents::Kind::npy_file || contents.kind == Contents::Kind::raw_file;
}

/// The first line of the job file that has the name at the end of a string.
Origin origin_of_name(const Job& job, const std::string& name) {
    const std::size_t at = std::min(job.text.find(name + '"'), job.text.find(name + '\''));
    if (at == std::string::npos) return {job.path};
    return {job.path, 1 + static_cast<int>(std::count(job.text.data(), job.text.data() + at, '\n'))};
}

std::string read_named_file(const Job& job, const std::string& key, const Origin& origin, std::size_t limit) {
    const std::string path = path_in_job(job, key);
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) {
        fail_at(origin,
                fmt::format("cannot read '{}': {} ({})", key, error ? error.message() : "not a file", path));
    }
    try {
        return read_file(path, limit);
    } catch (const InputError& cause) {
        fail_at(origin, cause.what());
    }
}

std::string read_source(const Job& job, const std::string& key) {
    const Origin origin = origin_of_name(job, key);
    const std::string bytes = read_named_file(job, key, origin, source_size_limit);
    if (bytes.find('\0') != std::string::npos) {
        fail_at(origin, fmt::format("'{}' holds zero bytes, as UTF-16 does; save it as UTF-8", key));
    }
    return pp::plain_text(bytes);
}

/// An absolute first word is an installed program, such as /usr/bin/python3.
void bundle_scripts(Job& job, const std::vector<std::string>& command) {
    for (const std::string& word : command) {
        const bool is_program = &word == command.data();
        if (is_program && (word.starts_with('/') || word.find('/') == std::string::npos)) continue;
        const std::string key = std::filesystem::path(word).lexically_normal();
        std::error_code error;
        if (!is_program && !std::filesystem::is_regular_file(path_in_job(job, key), error)) continue;
        job.files.try_emplace(key, read_named_file(job, key, origin_of_name(job, word), source_size_limit));
    }
}

void bundle_code(Job& job, const Code& code) {
    for (const Source& source : code.sources) {
        for (const std::string& key : source.files) {
            if (!job.files.contains(key)) job.files.emplace(key, read_source(job, key));
        }
        bundle_scripts(job, source.generator);
        bundle_headers(job, source);
    }
}

void bundle_data(Job& job) {
    std::size_t room = bundle_size_limit;
    for (const Argument& argument : job.arguments) {
        for (const Contents* contents : {&argument.fill, &argument.expect}) {
            const auto& [key, origin] = contents->text;
            if (!names_a_data_file(*contents) || job.files.contains(key)) continue;
            const std::string& bytes = job.files[key] = read_named_file(job, key, origin, room);
            room -= bytes.size();
            if (contents->kind == Contents::Kind::npy_file) parse_npy(bytes, key);
        }
    }
}

}  // namespace

void bundle_files(Job& job) {
    for (const std::string& folder : job.include_paths) {
        std::error_code error;
        if (std::filesystem::is_directory(path_in_job(job, folder), error)) continue;
        fail_at(origin_of_name(job, folder), fmt::format("the include path '{}' is not a folder", folder));
    }
    bundle_code(job, job.kernel);
    if (job.verify.reference) bundle_code(job, *job.verify.reference);
    if (job.verify.verifier) bundle_code(job, *job.verify.verifier);
    bundle_data(job);
}

bool is_data_file(const Job& job, const std::string& path) {
    const auto names_it = [&](const Contents& contents) {
        return names_a_data_file(contents) && contents.text.text == path;
    };
    return std::ranges::any_of(job.arguments, [&](const Argument& argument) {
        return names_it(argument.fill) || names_it(argument.expect);
    });
}

Job prepare_job(const std::string& path, const NamedValues& pinned) {
    Job job = load_job(path, pinned);
    bundle_files(job);
    restructure(job);
    return job;
}

}  // namespace tutti
