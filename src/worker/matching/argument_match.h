#pragma once

#include <map>
#include <string>
#include <vector>

#include "backends/inspection.h"

namespace tutti::detail {

/// One way in which the job and its source disagree.
struct Mismatch {
    enum class Effect : std::uint8_t {
        doubtful,  ///< It may be meant.
        fails,     ///< The compile or the launch fails, so no result comes of it.
        misreads,  ///< The code runs, on other values than the job gives.
    };
    Effect effect;
    std::string text;  ///< Begins with its file and line.
};
using Mismatches = std::vector<Mismatch>;

/// A job that is not verified runs as it is written, so what it misreads is only a warning.
Mismatch::Effect as_weighed_by(const Job& job, Mismatch::Effect effect);
TakenType::Kind kind_of(ElementType type);
std::string text_at(const Origin& origin, std::string_view text);

/// Compares each stage's arguments with what its kernel takes.
Mismatches argument_mismatches(const Job& job, const Code& code, const Program& program, const Scope& scope,
                               const KernelSignatures& signatures);

/// Those that a kernel in this language takes, in its order.
std::vector<const Argument*> passed_arguments(const Job& job, const Stage& stage, Language language);

/// Whether each function's text spells exactly the job's types. That settles it only if they are literal.
bool spells_the_arguments(const Job& job, const Code& code, const Program& program);

/// The symbols that are missing or too small, given the size of each variable.
Mismatches symbol_mismatches(const Job& job, const Program& program, const Scope& scope,
                             const std::map<std::string, std::size_t>& sizes);

}  // namespace tutti::detail
