#include "job/sections.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace tutti::detail {

std::vector<const Node*> repeated_section(const Node& root, const std::string& name) {
    const Node* section = root.find(name);
    if (section == nullptr) return {};
    if (!section->is_list()) section->fail(fmt::format("start each of the {0} with [[{0}]]", name));
    if (section->children.size() > max_job_entries) {
        section->fail(fmt::format("more than the limit of {} {}", max_job_entries, name));
    }
    return section->elements();
}

std::string folder_of(const std::string& path) {
    if (path.empty()) throw InputError("a file name is empty");
    std::error_code error;
    const auto folder =
        std::filesystem::weakly_canonical(std::filesystem::absolute(path).parent_path(), error);
    if (error) fail_at({path}, error.message());
    return folder;
}

std::string rebased_path(const std::string& path, const std::string& from, const std::string& to) {
    if (from == to || path.starts_with('/')) return path;
    return (std::filesystem::path(from) / path).lexically_normal().lexically_proximate(to);
}

std::string file_key(const Node& path) { return std::filesystem::path(path.text()).lexically_normal(); }

std::vector<std::string> names_of(const std::vector<Parameter>& parameters) {
    std::vector<std::string> names;
    names.reserve(parameters.size());
    for (const Parameter& parameter : parameters) names.push_back(parameter.name);
    return names;
}

bool lists_name(const std::vector<std::string>& names, std::string_view name) {
    return std::ranges::find(names, name) != names.end();
}

}  // namespace tutti::detail
