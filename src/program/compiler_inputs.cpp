#include "program/compiler_inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "core/files.h"
#include "core/hash.h"

namespace tutti::detail {
namespace {

constexpr std::string_view input_note_prefix = "input ";

std::vector<std::string> parts_between(const std::string& text, char separator) {
    std::vector<std::string> parts;
    std::istringstream stream(text);
    for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
    return parts;
}

std::string variable_or_empty(const std::string& name) {
    const char* value = std::getenv(name.c_str());
    return value == nullptr ? "" : value;
}

/// Relative to the job's folder if it would move with that.
std::string place_for_notes(const Job& job, const std::string& place) {
    if (!place.starts_with('/') || job.text.find(place) != std::string::npos) return place;
    const std::string relative = std::filesystem::path(place).lexically_relative(job.folder);
    const bool moves = !relative.starts_with("..") || job.text.find(relative) != std::string::npos;
    return moves && !relative.empty() ? "./" + relative : place;
}

/// A note's value is a hash, a space and the input.
std::pair<std::string, CompilerInput> read_input_note(const Value& note) {
    const std::string text = to_text(note);
    const std::size_t space = text.find(' ');
    return {text.substr(0, space), CompilerInput::from_text(text.substr(space + 1))};
}

}  // namespace

std::string CompilerInput::text() const {
    return fmt::format("{}{}\n{}", static_cast<char>(kind), fmt::join(names, "\t"), fmt::join(places, "\t"));
}

CompilerInput CompilerInput::from_text(const std::string& text) {
    const std::size_t line_end = text.find('\n');
    if (line_end < 2 || line_end == std::string::npos)
        throw InputError(fmt::format("the record of a compiler's input is damaged: '{}'", text));
    return {static_cast<Kind>(text[0]), parts_between(text.substr(1, line_end - 1), '\t'),
            parts_between(text.substr(line_end + 1), '\t')};
}

std::string CompilerInput::find() const {
    for (const std::string& place : places) {
        for (const std::string& folder : folders_of(place)) {
            for (const std::string& name : names) {
                std::error_code error;
                const std::filesystem::path path = std::filesystem::path(folder) / name;
                if (std::filesystem::is_regular_file(path, error)) return path;
            }
        }
    }
    return "";
}

std::vector<std::string> folders_of(const std::string& place) {
    if (!place.starts_with('$')) return {place};
    std::vector<std::string> folders = parts_between(variable_or_empty(place.substr(1)), ':');
    // Compilers run in an empty folder of their own.
    std::erase_if(folders, [](const std::string& folder) { return !folder.starts_with('/'); });
    return folders;
}

bool is_same_file(const std::string& one, const std::string& other) {
    std::error_code error;
    return std::filesystem::equivalent(one, other, error);
}

InputHashes::Seen InputHashes::look_at(const CompilerInput& input) {
    if (input.places.empty()) return {hash_of(variable_or_empty(input.names.front()))};
    const std::string path = input.find();
    struct stat facts {};
    if (::stat(path.c_str(), &facts) != 0) return {};
    std::string& hash =
        by_file_version_[fmt::format("{} {} {} {}.{}", facts.st_dev, facts.st_ino, facts.st_size,
                                     facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec)];
    if (hash.empty()) hash = ::access(path.c_str(), R_OK) == 0 ? hash_of(read_file(path)) : "unreadable";
    return {hash,
            static_cast<double>(facts.st_ctim.tv_sec) + 1e-9 * static_cast<double>(facts.st_ctim.tv_nsec)};
}

const InputHashes::Seen& InputHashes::remembered(const std::string& text) {
    if (const auto known = by_input_.find(text); known != by_input_.end()) return known->second;
    return by_input_.emplace(text, look_at(CompilerInput::from_text(text))).first->second;
}

void InputHashes::fill_in(Binary& binary, double began) {
    const std::lock_guard lock(mutex_);
    for (auto& [text, hash] : binary.inputs) {
        // The system's files are many and seldom change, so they are looked at only once.
        if (!text.starts_with(static_cast<char>(CompilerInput::Kind::internal))) by_input_.erase(text);
        const Seen& seen = remembered(text);
        hash = seen.hash;
        if (seen.changed > began) binary.reusable = false;
    }
}

bool InputHashes::are_unchanged(const Binary& binary) {
    const std::lock_guard lock(mutex_);
    return std::ranges::all_of(
        binary.inputs, [&](const auto& input) { return remembered(input.first).hash == input.second; });
}

std::string InputHashes::hash(const CompilerInput& input) {
    const std::lock_guard lock(mutex_);
    return look_at(input).hash;
}

NamedValues input_notes(const Job& job, const Binary& binary) {
    NamedValues notes;
    for (const auto& [text, hash] : binary.inputs) {
        if (text.starts_with(static_cast<char>(CompilerInput::Kind::internal))) continue;
        CompilerInput input = CompilerInput::from_text(text);
        for (std::string& place : input.places) place = place_for_notes(job, place);
        notes.emplace_back(
            fmt::format("{}{}", input_note_prefix, hash_of(input.text())),
            fmt::format("{} {}", input.kind == CompilerInput::Kind::own ? hash : "", input.text()));
    }
    return notes;
}

bool is_input_note(const std::string& name) { return name.starts_with(input_note_prefix); }

std::string noted_input_name(const Value& note) {
    return fmt::format("{}", fmt::join(read_input_note(note).second.names, " or "));
}

bool is_noted_input_current(const Job& job, const Value& note, InputHashes& hashes) {
    auto [hash, input] = read_input_note(note);
    for (std::string& place : input.places) {
        if (place.starts_with("./")) place = (std::filesystem::path(job.folder) / place).lexically_normal();
    }
    if (input.kind == CompilerInput::Kind::own || input.places.empty()) return hashes.hash(input) == hash;
    return hashes.hash(input) == hashes.hash({input.kind, input.names, {input.places.back()}});
}

}  // namespace tutti::detail
