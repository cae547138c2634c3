#pragma once

#include <string>

#include "program/scanned_file.h"

namespace tutti::detail::pp {

/// A #line directive, with its line end.
std::string line_marker(std::size_t line, std::string_view path);

/// Copies a file to the output with some directives replaced, and keeps diagnostics on the right lines.
class Rewriter {
public:
    Rewriter(const ScannedFile& file, std::string& output, bool line_markers);

    /// Leaves the directive out. What `fill` appends to the output takes its place.
    template <class Fill>
    void remove(const Piece& piece, Fill&& fill) {
        copy_up_to(piece.begin);
        fill();
        copied_ = piece.end;
        is_changed_ = true;
        restore_line_after(piece);
    }
    /// For the end of a branch: the compiler misses the markers in a branch that it skips.
    void restore_line_after(const Piece& piece);
    void finish() { copy_up_to(file_.text.size()); }

private:
    void copy_up_to(std::size_t offset);

    const ScannedFile& file_;
    std::string& output_;
    bool line_markers_;
    bool is_changed_ = false;
    std::size_t copied_ = 0;
};

}  // namespace tutti::detail::pp
