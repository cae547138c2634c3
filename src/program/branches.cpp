#include "program/branches.h"

namespace tutti::detail::pp {

bool Branches::is_conditional(const Piece& piece) {
    return piece.directive.starts_with("if") || piece.directive.starts_with("el") ||
           piece.directive == "endif";
}

void Branches::follow(const Piece& piece, const std::function<std::optional<bool>()>& decide) {
    if (piece.directive.starts_with("if"))
        open_.push_back({.settled = is_skipping(), .mark = macros_.mark()});
    if (open_.empty()) {
        has_stray_ = true;
        return;
    }
    Conditional& current = open_.back();
    if (current.uncertain) macros_.undo(current.mark, current.possible);
    if (piece.directive == "endif") {
        macros_.allow(current.possible);
        open_.pop_back();
        return;
    }
    std::optional<bool> taken = !current.settled;
    if (!current.settled && piece.directive != "else") taken = decide();
    current.skipping = taken == false;
    current.settled = current.settled || taken == true;
    current.uncertain = current.uncertain || !taken.has_value();
}

}  // namespace tutti::detail::pp
