#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "program/macros.h"

namespace tutti::detail::pp {

/// The open conditionals of one file. After a branch that may or may not be taken, its macros are uncertain.
class Branches {
public:
    explicit Branches(MacroTable& macros) : macros_(macros) {}

    static bool is_conditional(const Piece& piece);
    /// Calls `decide` only if the compiler might evaluate the condition.
    void follow(const Piece& piece, const std::function<std::optional<bool>()>& decide);
    bool is_skipping() const { return !open_.empty() && open_.back().skipping; }
    /// Whether the compiler might skip the present line.
    bool is_uncertain() const { return std::ranges::any_of(open_, &Conditional::uncertain); }
    bool is_balanced() const { return open_.empty() && !has_stray_; }

private:
    struct Conditional {
        bool settled = false;  ///< No later branch can be taken.
        bool skipping = true;
        bool uncertain = false;
        std::size_t mark = 0;
        MacroTable::Changes possible;
    };

    MacroTable& macros_;
    std::vector<Conditional> open_;
    bool has_stray_ = false;
};

}  // namespace tutti::detail::pp
