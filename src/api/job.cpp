#include "tutti/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "api/guard.h"
#include "api/job_state.h"
#include "core/files.h"
#include "evaluation/launch_plan.h"
#include "evaluation/workload_supply.h"
#include "job/data_file.h"
#include "job/load.h"
#include "job/problem.h"
#include "program/prepare.h"

namespace tutti::detail {
namespace {

Node node_of(const std::string& key, const Setting& setting, std::size_t depth = 0) {
    if (depth > max_job_nesting)
        throw InputError(fmt::format("'{}' is nested over {} deep", key, max_job_nesting));
    Node node{.key = key};
    if (const auto* value = std::get_if<Value>(&setting.content())) {
        node.kind = Node::Kind::scalar;
        node.value = *value;
    } else if (const auto* list = std::get_if<Setting::List>(&setting.content())) {
        node.kind = Node::Kind::list;
        for (const Setting& element : *list) node.children.push_back(node_of(key, element, depth + 1));
    } else {
        for (const auto& [name, entry] : std::get<Table>(setting.content()))
            node.children.push_back(node_of(name, entry, depth + 1));
    }
    return node;
}

/// A table's entry, or the table in a list that has this `name`. The end of the children if there is none.
auto find_child(Node& parent, const std::string& name) {
    return std::ranges::find_if(parent.children, [&](const Node& child) {
        if (parent.is_table()) return child.key == name;
        const Node* own_name = child.is_table() ? child.find("name") : nullptr;
        return own_name != nullptr && own_name->value == Value(name);
    });
}

/// Returns whether the key was there.
bool erase_key(Node& root, std::string_view key) {
    Node* parent = &root;
    while (true) {
        const std::size_t dot = key.find('.');
        const auto child = find_child(*parent, std::string(key.substr(0, dot)));
        if (child == parent->children.end()) return false;
        if (dot == std::string_view::npos) {
            parent->children.erase(child);
            return true;
        }
        parent = &*child;
        key.remove_prefix(dot + 1);
    }
}

/// A table's entry is made if it is missing.
Node& child_of(Node& parent, const std::string& name, std::string_view whole_key) {
    if (const auto found = find_child(parent, name); found != parent.children.end()) return *found;
    if (parent.is_table()) return parent.add(Node::Kind::table, name, {});
    throw InputError(
        fmt::format("cannot set '{}': '{}' holds nothing named '{}'", whole_key, parent.key, name));
}

Node& node_at(Node& root, std::string_view key) {
    if (std::cmp_greater(std::ranges::count(key, '.'), max_job_nesting))
        throw InputError(fmt::format("'{:.60}' is nested over {} deep", key, max_job_nesting));
    Node* node = &root;
    for (std::size_t start = 0; start <= key.size();) {
        const std::size_t end = std::min(key.find('.', start), key.size());
        if (end == start) throw InputError(fmt::format("'{}' is no key: write it like 'search.seed'", key));
        node = &child_of(*node, std::string(key.substr(start, end - start)), key);
        start = end + 1;
    }
    return *node;
}

/// The job's keys, ready for a change.
Node& keys_of(JobState& state) {
    if (!state.edited) {
        const WarningScope kept([&](std::string_view message) { state.warnings.emplace_back(message); });
        state.edited = document_of({.path = state.path, .folder = state.folder, .text = state.text});
        // Messages would otherwise point at lines of the file, which the changes have moved.
        if (!state.text.empty()) state.path += " (changed)";
    }
    return *state.edited;
}

Node& list_of(JobState& state, std::string_view section) {
    Node& list = node_at(keys_of(state), section);
    if (list.children.empty() && list.is_table()) list.kind = Node::Kind::list;
    if (!list.is_list()) throw InputError(fmt::format("cannot append to '{}', which is no list", section));
    return list;
}

std::shared_ptr<const NpyArray> checked_array(const std::string& name, Array array) {
    const std::optional<ElementType> type = parse_element_type(array.type);
    if (!type) {
        throw InputError(fmt::format("the array for '{}' has the unknown type '{}'{}", name, array.type,
                                     suggest(array.type, element_type_names())));
    }
    auto bytes = static_cast<double>(size_of(*type));
    for (const std::uint64_t axis : array.shape) bytes *= static_cast<double>(axis);
    if (bytes != static_cast<double>(array.bytes.size())) {
        throw InputError(fmt::format("the array for '{}' has {} bytes, but its type and shape make {}", name,
                                     array.bytes.size(), bytes));
    }
    return std::make_shared<const NpyArray>(NpyArray{*type, std::move(array.shape), std::move(array.bytes)});
}

/// An array's size may depend on parameters, and then need only fit the baseline.
NamedValues first_configuration(const Job& job, const NamedValues& constants) {
    if (!job.baseline.empty()) return job.baseline;
    if (!sizes_vary(job)) return {};
    const Space space = space_of(job, constants, generic_device(), LaunchLimits::ignore);
    return values_at(job.parameters, space.size() > 0 ? space.point(0) : Point(job.parameters.size()));
}

void check_all_data_files(const Job& job) {
    for (const NamedValues& constants : problems_of(job))
        check_data_files(
            job, configuration_scope(constants, generic_device(), first_configuration(job, constants)));
}

}  // namespace

Job JobState::prepared(const NamedValues& pinned) const {
    if (prepare) return prepare();
    for (const std::string& warning : warnings) warn(warning);
    Job job = read_job({.path = path, .folder = folder, .text = current_text()}, pinned);
    for (const auto& [key, contents] : files) give_file(job, key, *contents);
    for (const auto& [key, array] : arrays) {
        if (is_data_file(job, key)) give_file(job, key, format_npy(*array));
    }
    job.arrays = lent;
    std::erase_if(job.arrays, [&](const auto& array) { return !is_data_file(job, array.first); });
    if (verified && job.verify.verifier) job.verify.verifier->stages.front().arguments = *verified;
    return prepare_job(std::move(job));
}

tutti::Job JobState::wrap(JobState state) {
    tutti::Job job;
    job.state_ = std::make_shared<const JobState>(std::move(state));
    return job;
}

}  // namespace tutti::detail

namespace tutti {

using detail::JobState;

Job::Job() {
    const std::string folder = detail::with_typed_errors([] { return std::filesystem::current_path(); });
    state_ = std::make_shared<const JobState>(JobState{.path = "job", .folder = folder});
}

Job Job::load(const std::string& path) {
    return detail::with_typed_errors([&] {
        const detail::WarningScope left_to_tune({});
        detail::Job job = detail::load_job(path);
        return JobState::wrap({.path = job.path, .folder = job.folder, .text = std::move(job.text)});
    });
}

Job Job::parse(std::string text) {
    JobState state = JobState::of(Job());
    if (text.size() > detail::max_job_bytes)
        throw InputError(fmt::format("a job's text may have at most {} bytes", detail::max_job_bytes));
    const detail::WarningScope left_to_tune({});
    detail::document_of({.path = state.path, .folder = state.folder, .text = text});
    state.text = std::move(text);
    return JobState::wrap(std::move(state));
}

Job& Job::set(std::string_view key, const Setting& value) {
    JobState state = *state_;
    if (key.starts_with("arguments.")) detail::list_of(state, "arguments");
    detail::Node& root = detail::keys_of(state);
    detail::Node& node = detail::node_at(root, key);
    node = detail::node_of(node.key, value);
    for (const detail::Node& section : root.children) {
        for (const detail::Node* table : section.elements()) {
            if (table->is_table()) continue;
            if (key != section.key) throw InputError(fmt::format("cannot set '{}': it needs a table", key));
            throw InputError(
                fmt::format("cannot set '{0}': its section is missing, as in 'parameters.{0}'; a whole "
                            "section takes a Table",
                            key));
        }
    }
    return *this = JobState::wrap(std::move(state));
}

Job& Job::remove(std::string_view key) {
    JobState state = *state_;
    if (!detail::erase_key(detail::keys_of(state), key))
        throw InputError(fmt::format("cannot remove '{}': the job has no such key", key));
    return *this = JobState::wrap(std::move(state));
}

Job& Job::append(std::string_view section, const Table& table) {
    JobState state = *state_;
    detail::Node& list = detail::list_of(state, section);
    list.children.push_back(detail::node_of(list.key, table));
    return *this = JobState::wrap(std::move(state));
}

Job& Job::add_file(const std::string& path, std::string contents) {
    JobState state = *state_;
    state.files[std::filesystem::path(path).lexically_normal()] =
        std::make_shared<const std::string>(std::move(contents));
    return *this = JobState::wrap(std::move(state));
}

Job& Job::add_array(const std::string& name, Array contents, const Table& keys) {
    const std::string file = name + ".npy";
    const Table defaults{{"name", name}, {"type", contents.type}, {"size", contents.shape}, {"file", file}};
    Table table = keys;
    std::size_t place = 0;
    for (const auto& entry : defaults) {
        if (std::ranges::find(keys, entry.first, &Table::value_type::first) == keys.end())
            table.insert(table.begin() + static_cast<std::ptrdiff_t>(place++), entry);
    }
    JobState state = JobState::of(Job(*this).append("arguments", table));
    state.arrays[file] = detail::checked_array(name, std::move(contents));
    return *this = JobState::wrap(std::move(state));
}

Job& Job::expect(const std::string& name, Array values) {
    const std::string file = name + ".expected.npy";
    JobState state = JobState::of(Job(*this).set("arguments." + name + ".expect_file", file));
    detail::erase_key(detail::keys_of(state), "arguments." + name + ".expect");
    state.arrays[file] = detail::checked_array(name, std::move(values));
    return *this = JobState::wrap(std::move(state));
}

void Job::check() const {
    const detail::WarningScope left_to_tune({});
    detail::with_typed_errors([&] { detail::check_all_data_files(state_->prepared()); });
}

std::string Job::text() const { return state_->current_text(); }

}  // namespace tutti
