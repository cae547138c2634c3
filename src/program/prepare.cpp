#include "program/prepare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>

#include "core/files.h"
#include "job/data_file.h"
#include "job/load.h"
#include "program/application.h"
#include "program/header_search.h"
#include "program/python_program.h"
#include "program/restructure.h"
#include "program/tokens.h"
#include "program/tuner_macros.h"

namespace tutti::detail {
namespace {

/// Every rank holds a copy of every file.
constexpr std::size_t bundle_size_limit = std::size_t{1} << 33;

/// The first line of the job file that has the name at the end of a string.
Origin origin_of_name(const Job& job, const std::string& name) {
    const std::size_t at = std::min(job.text.find(name + '"'), job.text.find(name + '\''));
    if (at == std::string::npos) return {job.path};
    return {job.path, 1 + static_cast<int>(std::count(job.text.data(), job.text.data() + at, '\n'))};
}

std::string existing_file(const Job& job, const std::string& key, const Origin& origin) {
    std::string path = path_in_job(job, key);
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) {
        fail_at(origin,
                fmt::format("cannot read '{}': {} ({})", key, error ? error.message() : "not a file", path));
    }
    return path;
}

std::string read_named_file(const Job& job, const std::string& key, const Origin& origin, std::size_t limit) {
    const std::string path = existing_file(job, key, origin);
    try {
        return read_file(path, limit);
    } catch (const InputError& cause) {
        fail_at(origin, cause.what());
    }
}

std::string source_text(const std::string& bytes, const std::string& key, const Origin& origin) {
    if (bytes.find('\0') != std::string::npos) {
        fail_at(origin, fmt::format("'{}' holds zero bytes, as UTF-16 does; save it as UTF-8", key));
    }
    return pp::plain_text(bytes);
}

std::string read_source(const Job& job, const std::string& key) {
    const Origin origin = origin_of_name(job, key);
    return source_text(read_named_file(job, key, origin, source_size_limit), key, origin);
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
            job.files[key] = pp::without_string_wrapper(std::move(job.files[key]));
        }
        bundle_scripts(job, source.generator);
        if (traits_of(source.language).python) {
            bundle_modules(job, code, source);
        } else {
            bundle_headers(job, source);
        }
    }
}

/// Reads only the parts that are asked for.
ByteSource open_data_file(const Job& job, const std::string& key, const Origin& origin) {
    const std::string path = existing_file(job, key, origin);
    const auto file = std::make_shared<std::ifstream>(path, std::ios::binary | std::ios::ate);
    const auto check = [=] {
        if (!*file) fail_at(origin, fmt::format("cannot read '{}': {}", key, std::strerror(errno)));
    };
    check();
    return {key, static_cast<std::uint64_t>(file->tellg()), [=](std::uint64_t offset, std::uint64_t length) {
                std::string bytes(length, '\0');
                file->seekg(static_cast<std::streamoff>(offset))
                    .read(bytes.data(), static_cast<std::streamsize>(length));
                check();
                return bytes;
            }};
}

void bundle_data(Job& job) {
    std::vector<Expression> files;
    // All are checked before any is read.
    for (const Argument& argument : job.arguments) {
        for (const Contents* contents : {&argument.fill, &argument.expect}) {
            const auto& [key, origin] = contents->text;
            if (!contents->is_file() || job.files.contains(key) || job.arrays.contains(key)) continue;
            check_data_file(job, argument, *contents, open_data_file(job, key, origin));
            files.push_back(contents->text);
        }
    }
    std::size_t room = bundle_size_limit;
    for (const auto& [key, origin] : files) {
        if (job.files.contains(key)) continue;
        try {
            room -= (job.files[key] = read_named_file(job, key, origin, room)).size();
        } catch (const std::bad_alloc&) {
            fail_at(origin, fmt::format("there is not enough memory to read '{}'", key));
        }
    }
}

}  // namespace

void bundle_files(Job& job) {
    if (job.application) return bundle_application(job);
    for (const std::string& folder : job.include_paths) {
        std::error_code error;
        const std::string prefix = (std::filesystem::path(folder) / "").lexically_normal();
        const auto is_inside = [&](const auto& file) { return file.first.starts_with(prefix); };
        if (std::filesystem::is_directory(path_in_job(job, folder), error) ||
            std::ranges::any_of(job.files, is_inside)) {
            continue;
        }
        fail_at(origin_of_name(job, folder), fmt::format("the include path '{}' is not a folder", folder));
    }
    bundle_code(job, job.kernel);
    if (job.verify.reference) bundle_code(job, *job.verify.reference);
    if (job.verify.verifier) bundle_code(job, *job.verify.verifier);
    bundle_data(job);
}

bool is_data_file(const Job& job, const std::string& path) {
    const auto names_it = [&](const Contents& contents) {
        return contents.is_file() && contents.text.text == path;
    };
    return std::ranges::any_of(job.arguments, [&](const Argument& argument) {
        return names_it(argument.fill) || names_it(argument.expect);
    });
}

void give_file(Job& job, const std::string& key, std::string contents) {
    const bool is_data = is_data_file(job, key);
    const std::size_t limit = is_data ? bundle_size_limit : source_size_limit;
    if (contents.size() > limit) fail_at({job.path}, fmt::format("'{}' has over {} bytes", key, limit));
    job.files[key] = is_data ? std::move(contents) : source_text(contents, key, origin_of_name(job, key));
}

Job prepare_job(const std::string& path, const NamedValues& pinned, bool no_verify) {
    Job job = load_job(path, pinned);
    if (no_verify) turn_off_verification(job);
    return prepare_job(std::move(job));
}

Job prepare_job(Job job) {
    bundle_files(job);
    restructure(job);
    // Macros that nothing names change no program, so they must not keep stored results from resuming.
    job.kernel_tuner_macros = !tuner_macro_names(job).empty();
    return job;
}

}  // namespace tutti::detail
