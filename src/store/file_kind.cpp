#include "store/file_kind.h"

#include <filesystem>
#include <fstream>

#include "store/result_paths.h"

namespace tutti::detail {

FileKind kind_of_file(const std::string& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return FileKind::other;
    std::string start(64, ' ');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    if (start.starts_with("\x89HDF")) return FileKind::hdf5;
    if (start.starts_with(journal_magic)) return FileKind::journal;
    start.erase(0, start.find_first_not_of("\xEF\xBB\xBF \t\r\n"));
    return start.starts_with('{') || start.starts_with("\x1F\x8B") ? FileKind::json_or_gzip : FileKind::other;
}

bool names_results(const std::string& path) {
    std::error_code ignored;
    const auto status = std::filesystem::status(path, ignored);
    if (exists(status) && !is_regular_file(status)) return false;
    return kind_of_file(path) == FileKind::hdf5 ||
           std::filesystem::exists(ResultPaths(path).journal, ignored);
}

bool belongs_to_results(const std::string& path) {
    if (names_results(path) || kind_of_file(path) == FileKind::journal) return true;
    const bool is_companion =
        path.ends_with(".journal") || path.ends_with(".lock") || path.ends_with(".partial");
    return is_companion && names_results(std::filesystem::path(path).replace_extension());
}

}  // namespace tutti::detail
