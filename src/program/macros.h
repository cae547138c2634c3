#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "program/scanned_file.h"

namespace tutti::detail::pp {

/// What is known of one name at one place in the source.
struct MacroState {
    /// The compiler or a system header may define a name that is `unseen`.
    enum class Kind : std::uint8_t { unseen, undefined, defined, uncertain };
    Kind kind = Kind::unseen;
    std::vector<const Definition*> candidates;  ///< None for a macro of the compiler's own.

    const Definition* known() const {
        return kind == Kind::defined && candidates.size() == 1 ? candidates[0] : nullptr;
    }
};

/// How much a tunable parameter matters to a program.
enum class Use : std::uint8_t {
    none,
    steers,  ///< It only picks branches or headers, and the picks say all there is to say.
    live
};

/// The macros in force, and which parameters they have led to. Definitions outlive it.
class MacroTable {
public:
    explicit MacroTable(std::size_t parameters) : uses_(parameters, Use::none) {}

    /// Notes that the parameters behind this name steer the program.
    const MacroState& consult(const std::string& name);
    void set(const std::string& name, MacroState state);
    /// A parameter that is a constant of the language: no macro, but reached by its name.
    void add_constant(const std::string& name, const Definition& value) { entries_[name].constant = &value; }
    /// Makes live every parameter that these names can expand to, other than by pasting. Returns whether any
    /// macro on the way pastes tokens.
    bool reach(const std::vector<std::string>& names);
    const std::vector<Use>& uses() const { return uses_; }

    /// For a branch that may or may not be taken: `undo` takes back all that was set since the mark, and
    /// `allow` adds it again as a possibility.
    using Changes = std::vector<std::pair<std::string, MacroState>>;
    std::size_t mark() const { return history_.size(); }
    void undo(std::size_t mark, Changes& undone);
    void allow(const Changes& changes);

private:
    struct Entry {
        MacroState state;
        const Definition* constant = nullptr;
        std::size_t visit = 0;
    };

    std::unordered_map<std::string, Entry> entries_;
    Changes history_;
    std::vector<Use> uses_;
    std::size_t visits_ = 0;
};

/// Expands macros as a compiler would, and turns `defined X` into 0, 1 or `__unknown__`. Nothing if a macro
/// on the way is uncertain, or the expansion is malformed or huge.
std::optional<Tokens> expand_macros(const Tokens& tokens, MacroTable& macros);

/// The truth of the expression of an #if. Nothing if it rests on what only the compiler knows, or is an
/// error.
std::optional<bool> decide_condition(const Tokens& tokens, MacroTable& macros);

}  // namespace tutti::detail::pp
