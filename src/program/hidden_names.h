#pragma once

#include <string>
#include <vector>

#include "program/macros.h"

namespace tutti::detail::pp {

/// Finds the parameters that text can reach without naming them: by pasting tokens, or through a standard
/// header.
class HiddenNames {
public:
    /// The job's words outlive this object.
    explicit HiddenNames(const WordSet& job_words) : job_words_(job_words) {}

    /// All words are added before the first name.
    void add_word(const std::string& word) { other_words_.insert(word); }
    void add_name(const std::string& name);
    void note_standard_header() { has_standard_header_ = true; }

    /// MacroTable::reach, with whatever else these names could lead to.
    void reach(const std::vector<std::string>& names, MacroTable& macros) const;

private:
    bool is_word(std::string_view text) const;
    bool can_be_pasted(std::string_view name) const;

    const WordSet& job_words_;
    WordSet other_words_;
    WordSet added_;
    std::vector<std::string> pasteable_;
    std::vector<std::string> configuring_;
    bool has_standard_header_ = false;
};

}  // namespace tutti::detail::pp
