#include "program/rewriter.h"

#include <fmt/core.h>

namespace tutti::detail::pp {

std::string line_marker(std::size_t line, std::string_view path) {
    std::string escaped;
    for (const char letter : path) {
        if (letter == '"' || letter == '\\' || letter == '?') escaped += '\\';
        escaped += letter == '\n' || letter == '\r' ? ' ' : letter;
    }
    return fmt::format("#line {} \"{}\"\n", line, escaped);
}

Rewriter::Rewriter(const ScannedFile& file, std::string& output, bool line_markers)
    : file_(file), output_(output), line_markers_(line_markers) {
    if (line_markers_) output_ += line_marker(1, file_.path);
}

void Rewriter::restore_line_after(const Piece& piece) {
    if (!is_changed_ || !line_markers_) return;
    copy_up_to(piece.end);
    output_ += line_marker(piece.next_line, file_.path);
}

void Rewriter::copy_up_to(std::size_t offset) {
    output_.append(file_.text, copied_, offset - copied_);
    copied_ = offset;
}

}  // namespace tutti::detail::pp
