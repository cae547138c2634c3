#include "program/hidden_names.h"

#include "program/includes.h"

namespace tutti::detail::pp {

void HiddenNames::add_name(const std::string& name) {
    if (!added_.insert(name).second) return;
    if (can_be_pasted(name)) pasteable_.push_back(name);
    if (configures_standard_headers(name)) configuring_.push_back(name);
}

void HiddenNames::reach(const std::vector<std::string>& names, MacroTable& macros) const {
    // Standard headers have macros that paste their arguments.
    if (macros.reach(names) || has_standard_header_) macros.reach(pasteable_);
    if (has_standard_header_) macros.reach(configuring_);
}

bool HiddenNames::is_word(std::string_view text) const {
    // Any number can come from __LINE__ or __COUNTER__.
    return text.find_first_not_of("0123456789") == std::string_view::npos || job_words_.contains(text) ||
           other_words_.contains(text);
}

bool HiddenNames::can_be_pasted(std::string_view name) const {
    constexpr std::size_t longest_searched = 200;
    if (name.size() > longest_searched) return true;
    std::vector<bool> spelled(name.size() + 1);
    spelled[0] = true;
    for (std::size_t from = 0; from < name.size(); ++from) {
        if (!spelled[from]) continue;
        const std::size_t last = from == 0 ? name.size() - 1 : name.size();
        for (std::size_t to = from + 1; to <= last; ++to) {
            if (is_word(name.substr(from, to - from))) spelled[to] = true;
        }
    }
    return spelled.back();
}

}  // namespace tutti::detail::pp
