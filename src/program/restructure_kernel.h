#pragma once

#include <string>
#include <vector>

#include "job/job.h"

namespace tutti::detail {

/// A kernel's definition, cut into the pieces that restructuring puts together again.
struct PlainKernel {
    /// A place in the body, where text is to be put in.
    struct Mark {
        enum class Kind : std::uint8_t { loop, local_start, local_name, local_end };
        Kind kind;
        std::size_t offset;
        std::string name;
    };

    Language language;
    std::string path;
    std::string before;      ///< The file up to the definition.
    std::string qualifiers;  ///< From there up to the name.
    std::string name;
    std::string parameters;  ///< Between the parentheses.
    std::string body;        ///< With its braces.
    std::string after;

    std::vector<std::string> parameter_names;
    std::vector<Mark> marks;  ///< In rising order.
    /// Where only a kernel may declare shared variables, these must move out of the body.
    std::string local_declarations;
    std::vector<std::string> local_names;
    std::size_t loop_count = 0;
    bool cooperates = false;  ///< Its threads share memory or wait for each other.

    /// Why a technique cannot be used; empty if it can.
    std::string against_block;
    std::string against_merge;
    std::string against_bounds;

    const KernelSpelling& spelling() const;
};

/// The most loops that get an unroll factor.
inline constexpr std::size_t max_unrolled_loops = 4;

/// Finds the job's kernel in a source. Throws InputError if it is not a plain function.
PlainKernel read_plain_kernel(const Job& job, const Source& source);

}  // namespace tutti::detail
