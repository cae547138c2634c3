#pragma once

#include <set>
#include <string>
#include <vector>

#include "program/program.h"

namespace tutti::detail {

/// What the signatures of a program's functions, and the sizes of the job's symbols, rest on. It is read off
/// the tokens, and only decides which configurations are worth a question to the compiler.
struct SignatureInputs {
    std::set<std::string> parameters;
    /// No macro, typedef or conditional has a part in them, so they mean what they say.
    bool are_literal = false;
};

SignatureInputs signature_inputs(const Job& job, Role role, Backend backend, const Program& program);

}  // namespace tutti::detail
