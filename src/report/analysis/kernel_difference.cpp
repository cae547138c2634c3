#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "report/analysis/comparison.h"

namespace tutti::detail {
namespace {

/// "blur" for "image::blur<float>".
std::string plain_kernel_name(const JobRecord& job) {
    const std::string name = job.kernel_name.substr(0, job.kernel_name.find('<'));
    return name.substr(name.rfind(':') + 1);
}

/// For each argument, the hash of its expected values and tolerances. Recorded results have none.
std::map<std::string, std::string> expectations_of(const JobRecord& job) {
    constexpr std::string_view prefix = "the verification of ";
    std::map<std::string, std::string> hashes;
    for (const auto& [part, hash] : job.fingerprint) {
        if (part.starts_with(prefix)) hashes[part.substr(prefix.size())] = hash;
    }
    return hashes;
}

/// A new version of a kernel has another source, but must give the same outputs.
std::string work_difference(const JobRecord& a, const JobRecord& b) {
    const auto in_a = expectations_of(a);
    const auto in_b = expectations_of(b);
    if (in_a.empty() || in_b.empty() || a.sources == b.sources) return {};
    bool share_one = false;
    for (const auto& [name, hash] : in_a) {
        const auto other = in_b.find(name);
        if (other == in_b.end()) continue;
        if (other->second != hash)
            return fmt::format("their sources differ, and so does what is expected of '{}'", name);
        share_one = true;
    }
    return share_one ? "" : "their sources differ, and they have no argument in common";
}

bool share_a_parameter(const CampaignRecord& a, const CampaignRecord& b) {
    return std::ranges::find_first_of(a.parameters, b.parameters, {}, &Parameter::name, &Parameter::name) !=
           a.parameters.end();
}

}  // namespace

std::string kernel_difference(const Results& a, const Results& b) {
    const std::string in_a = plain_kernel_name(a.job);
    const std::string in_b = plain_kernel_name(b.job);
    if (in_a.empty() || in_b.empty()) {
        const bool is_alike = a.campaigns.empty() || b.campaigns.empty() ||
                              share_a_parameter(a.campaigns.front().info, b.campaigns.front().info);
        return is_alike ? "" : "they have no parameter in common";
    }
    if (in_a != in_b) return printable(fmt::format("A is '{}' and B is '{}'", in_a, in_b));
    return printable(work_difference(a.job, b.job));
}

}  // namespace tutti::detail
