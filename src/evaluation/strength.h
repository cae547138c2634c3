#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "evaluation/contents.h"
#include "evaluation/expectation.h"

// Tests the test: would a kernel that does no real work pass verification?

namespace tutti::detail {

/// One argument's buffer. All is empty for an argument that has none.
struct ArrayFacts {
    ArrayForm form;
    std::string_view initial;                  ///< Empty if it starts as poison.
    const Expectation* expectation = nullptr;  ///< Null if it is compared with nothing.
};

/// Whether the job's verifier accepts these buffers. An empty one stands for poison.
using AskVerifier = std::function<bool(const ArgumentBytes&)>;

/// "tolerance NAME" for each output that is checked, and a sentence as "weak NAME" for each that is checked
/// too weakly. `arrays` has a place for each argument. Without `ask`, a verifier is trusted.
NamedValues verification_notes(const Job& job, const Scope& scope, const std::vector<ArrayFacts>& arrays,
                               const AskVerifier& ask = {});

/// What stands in their place with verification turned off: the note "weak *".
NamedValues unverified_notes();

/// The "weak" notes' sentences.
std::vector<std::string> weak_sentences(const NamedValues& notes);

/// The same for the outputs that have an `expect` or `expect_file`, with no device. Gives nothing if the
/// arrays hold more than 1 GiB.
std::vector<std::string> weak_stated_outputs(const Job& job, const NamedValues& constants,
                                             const DeviceModel& device, const NamedValues& configuration);

}  // namespace tutti::detail
