#include "core/folder_image.h"

#include <chrono>
#include <filesystem>
#include <stdexcept>

#include "core/files.h"

namespace tutti::detail {
namespace {

bool is_compiled(std::string_view bytes) {
    return bytes.starts_with("\177ELF") || bytes.starts_with("!<arch>\n");
}

void append_sized(std::string& bytes, std::string_view field) {
    bytes.append(std::to_string(field.size())).append(":").append(field);
}

std::string take_sized(std::string_view& bytes) {
    const std::size_t colon = bytes.find(':');
    const std::size_t size = std::stoull(std::string(bytes.substr(0, colon)));
    if (colon == std::string::npos || size > bytes.size() - colon - 1)
        throw std::runtime_error("a packed folder is cut short");
    std::string field(bytes.substr(colon + 1, size));
    bytes.remove_prefix(colon + 1 + size);
    return field;
}

}  // namespace

FolderEntry read_folder_entry(const std::string& path, std::size_t limit) {
    namespace fs = std::filesystem;
    std::string bytes = read_file(path, limit);
    const bool runs = (fs::status(path).permissions() & fs::perms::owner_exec) != fs::perms::none;
    return {runs ? FolderEntry::Kind::executable : FolderEntry::Kind::file, std::move(bytes)};
}

void write_folder(const FolderImage& image, const std::string& folder) {
    namespace fs = std::filesystem;
    // One time for all sources, so that none seems to need making from another.
    const auto written = fs::file_time_type::clock::now() - std::chrono::hours(1);
    for (const auto& [name, entry] : image) {
        const fs::path path = fs::path(folder) / name;
        fs::create_directories(entry.kind == FolderEntry::Kind::folder ? path : path.parent_path());
        if (entry.kind == FolderEntry::Kind::folder) continue;
        fs::remove_all(path);
        if (entry.kind == FolderEntry::Kind::link) {
            fs::create_symlink(entry.bytes, path);
            continue;
        }
        write_file(path, entry.bytes);
        if (entry.kind == FolderEntry::Kind::executable)
            fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
        fs::last_write_time(path, is_compiled(entry.bytes) ? written - std::chrono::hours(1) : written);
    }
}

std::string pack_folder(const FolderImage& image) {
    std::string bytes;
    for (const auto& [name, entry] : image) {
        bytes += static_cast<char>(entry.kind);
        append_sized(bytes, name);
        append_sized(bytes, entry.bytes);
    }
    return bytes;
}

FolderImage unpack_folder(std::string_view bytes) {
    FolderImage image;
    while (!bytes.empty()) {
        const auto kind = static_cast<FolderEntry::Kind>(bytes.front());
        bytes.remove_prefix(1);
        const std::string name = take_sized(bytes);
        image[name] = {kind, take_sized(bytes)};
    }
    return image;
}

}  // namespace tutti::detail
