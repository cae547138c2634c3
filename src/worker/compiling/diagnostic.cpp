#include "worker/compiling/diagnostic.h"

#include <algorithm>
#include <initializer_list>
#include <sstream>
#include <string_view>
#include <vector>

#include "job/document.h"

namespace tutti::detail {
namespace {

constexpr std::size_t nowhere = std::string::npos;

std::size_t earliest_of(const std::string& line, std::initializer_list<std::string_view> phrases) {
    std::size_t earliest = nowhere;
    for (const std::string_view phrase : phrases) earliest = std::min(earliest, line.find(phrase));
    return earliest;
}

/// Such as a quoted line of the source, or the mark under it.
bool continues_a_diagnostic(const std::string& line) {
    if (line.starts_with(' ') || line.starts_with('\t')) return true;
    return line.find_first_not_of("0123456789") == line.find(" |") && line.find(" |") != nowhere;
}

bool states_an_error(const std::string& line) {
    const std::size_t error =
        earliest_of(line, {"error:", "error #", "error   :", "Error:", "fatal   :", "undefined reference",
                           "multiple definition", "cannot find -l"});
    return !continues_a_diagnostic(line) &&
           error < earliest_of(line, {"warning", "Warning:", "note:", "remark"});
}

bool leads_to_an_error(const std::string& line) {
    const bool lists_an_includer = line.starts_with("   ") && line.find("    from ") != nowhere;
    return lists_an_includer || earliest_of(line, {"In file included from", ": In ", ": in function",
                                                   "required from", "required by"}) != nowhere;
}

}  // namespace

std::string with_first_error_on_top(const std::string& message) {
    std::vector<std::string> lines;
    std::istringstream text(message);
    for (std::string line; std::getline(text, line);) lines.push_back(line);
    const auto error = std::ranges::find_if(lines, states_an_error);
    if (error == lines.begin() || error == lines.end()) return message;

    auto start = error;
    std::string headline;
    if (error->starts_with("Error:") || error->starts_with("Fatal Error:")) {
        // gfortran gives the place and quotes the source first.
        while (start != lines.begin() && (start[-1].empty() || continues_a_diagnostic(start[-1]))) --start;
        if (start != lines.begin() && start[-1].ends_with(':')) headline = *--start + " " + *error + "\n";
    } else {
        while (start != lines.begin() && leads_to_an_error(start[-1])) --start;
        std::rotate(start, error, std::find_if_not(error + 1, lines.end(), continues_a_diagnostic));
    }
    std::rotate(lines.begin(), start, lines.end());
    return headline + join(lines, "\n");
}

std::string shortened_diagnostic(std::string message) {
    constexpr std::size_t longest = 4000;
    if (message.size() > longest)
        message.replace(std::min(message.rfind('\n', longest), longest), nowhere, "\n...");
    return message;
}

}  // namespace tutti::detail
