#pragma once

#include <map>
#include <string>
#include <vector>

#include "job/job.h"
#include "program/macros.h"
#include "program/survey.h"

namespace tutti::detail::pp {

/// A job's sources and headers, and the prelude, scanned once.
struct Library {
    Library(const Job& job, bool is_c_like);

    std::map<std::string, ScannedFile> files;
    ScannedFile prelude;
    WordSet words;
    std::vector<std::string> tuner_macros;
};

/// Tells the table which of the macros that name a platform this language has.
void predefine(Language language, const std::string& compiler, MacroTable& macros);

/// A parameter on its way into the source.
struct Setting {
    std::string name;
    std::string value;
    bool is_macro = true;
};

struct FlattenRequest {
    Language language;
    std::string compiler;                       ///< See Source.
    const ScannedFile* from_options = nullptr;  ///< The directives that -D and -U stand for.
    std::vector<const ScannedFile*> files;
    std::vector<std::string> search_paths;
    std::vector<Setting> settings;
    std::vector<std::string> other_names;  ///< Those in options and function names, which can use macros too.
    bool line_markers = true;
    bool marks_overrides = false;  ///< An #error takes the place of each, and Flattened lists them.
};

/// One configuration's source as a single text, and what tells it from other configurations'.
struct Flattened {
    std::string preamble;   ///< The #include lines of the standard headers that come before all code.
    std::string text;       ///< The rest.
    std::vector<Use> uses;  ///< One for each setting.
    /// The files entered and the branches taken. With the live settings, it settles what the compiler sees.
    std::string route;
    bool uses_foreign_header = false;  ///< One that is neither the job's nor standard.
    std::string fault;
    std::vector<Override> overrides;
};

/// Follows the directives, deciding the conditionals it can and keeping both sides of the others.
Flattened flatten(const Library& library, const FlattenRequest& request);

}  // namespace tutti::detail::pp
