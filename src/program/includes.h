#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/job.h"
#include "program/tokens.h"

namespace tutti::detail::pp {

inline constexpr std::string_view prelude_name = "tutti_prelude.h";

struct HeaderName {
    std::string name;
    bool quoted = false;
};

/// The "name" or <name> that starts at token `first`, and how many tokens it takes.
std::optional<std::pair<HeaderName, std::size_t>> header_name_at(const Tokens& tokens, std::size_t first);

/// The keys of Job::files under which a compiler would look for the header, in order.
std::vector<std::string> header_candidates(const HeaderName& header, const std::string& includer,
                                           const std::vector<std::string>& search_paths);

/// A header of C, C++, OpenMP or a backend's toolkit, whose version the toolchain's name settles.
bool is_standard_header(std::string_view name);
/// Whether a standard header may test a macro of this name, as <assert.h> tests NDEBUG.
bool configures_standard_headers(std::string_view name);

/// A job's options, sorted by what they mean for preprocessing.
struct SortedOptions {
    SortedOptions(const Job& job, const std::vector<std::string>& options);

    std::vector<std::string> for_compiler;  ///< None of them needs the job's folder to find a header.
    std::vector<std::string> search_paths;  ///< Folders whose headers travel with the job.
    std::vector<std::string> forced_headers;
    std::string directives;    ///< Each -D and -U as a line of source.
    bool reads_files = false;  ///< They name libraries, objects or further options that no key covers.
};

}  // namespace tutti::detail::pp
