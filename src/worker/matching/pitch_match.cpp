#include "worker/matching/pitch_match.h"

#include <fmt/core.h>

#include <algorithm>

#include "job/sections.h"

namespace tutti::detail {
namespace {

/// A pitch is a sum, such as `width + pad`, that the kernel is given too.
bool is_passed_as_a_pitch(const Job& job, const std::string& parameter) {
    return std::ranges::any_of(job.arguments, [&](const Argument& scalar) {
        return scalar.value.size() == 1 && lists_name(names_in(scalar.value.front()), parameter) &&
               scalar.value.front().text.find('+') != std::string::npos;
    });
}

}  // namespace

Mismatches flat_pitch_mismatches(const Job& job) {
    if (job.verify.against != Verification::Against::baseline) return {};
    Mismatches found;
    for (const Argument& output : job.arguments) {
        if (!output.is_output() || output.shape.size() != 1 || output.expect.kind != Contents::Kind::none)
            continue;
        for (const Parameter& parameter : job.parameters) {
            if (!lists_name(names_in(output.shape.front()), parameter.name) ||
                !is_passed_as_a_pitch(job, parameter.name))
                continue;
            const std::string cause = fmt::format(
                "'{}' has one axis, so it is compared with the baseline's in memory order; if '{}' changes "
                "its pitch, give it its axes, as in size = [\"rows\", \"columns + pad\"]",
                output.name, parameter.name);
            found.push_back({Mismatch::Effect::doubtful, text_at(output.origin, cause)});
        }
    }
    return found;
}

}  // namespace tutti::detail
