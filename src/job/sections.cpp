#include "job/sections.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace tutti {

std::vector<const Node*> repeated_section(const Node& root, const std::string& name) {
    const Node* section = root.find(name);
    if (section == nullptr) return {};
    if (!section->is_list()) section->fail(fmt::format("start each of the {0} with [[{0}]]", name));
    if (section->children.size() > max_job_entries) {
        section->fail(fmt::format("more than the limit of {} {}", max_job_entries, name));
    }
    return section->elements();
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

}  // namespace tutti
