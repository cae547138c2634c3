#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "program/flatten.h"

namespace tutti::detail::pp {

using NameSet = std::set<std::string, std::less<>>;

/// A file's tokens without its directives and line ends, at their offsets in its text.
struct CodeTokens {
    explicit CodeTokens(const ScannedFile& file);

    /// Whether token `k` exists and is spelt so.
    bool is(std::size_t k, std::string_view spelling) const { return k < all.size() && all[k].is(spelling); }
    /// Where the braces of the function open, if token `k` is the name in a definition.
    std::optional<std::size_t> body_of(std::size_t k) const;
    /// From `first` up to, and without, `last`.
    std::span<const Token> between(std::size_t first, std::size_t last) const {
        return std::span(all).subspan(first, last - first);
    }

    Tokens all;
    std::vector<std::size_t> closer;  ///< For each opening bracket, the one that closes it; otherwise 0.
};

/// Which names lead to which others, through the macros and functions of a job.
class NameGraph {
public:
    /// The function `kernel` is left out: no device code calls it.
    NameGraph(const Library& library, std::string_view kernel);

    NameSet reached_from(std::span<const Token> tokens) const;
    /// Those that stand in the functions that the tokens lead to.
    NameSet reached_in_functions(std::span<const Token> tokens) const;

private:
    void add(const ScannedFile& file, std::string_view kernel);
    NameSet closure(std::vector<std::string> open) const;

    std::map<std::string, NameSet, std::less<>> uses_;
    NameSet functions_;
};

/// The first of `names` that is one of `wanted`, in which a last `*` stands for any ending; else empty.
std::string first_among(const NameSet& names, std::initializer_list<std::string_view> wanted);

}  // namespace tutti::detail::pp
