#include <fmt/core.h>

#include <algorithm>

#include "job/languages.h"
#include "job/problem.h"
#include "job/sections.h"

namespace tutti::detail {
namespace {

bool lacks_expectation(const Argument& argument) {
    return argument.is_output() && argument.expect.kind == Contents::Kind::none;
}

Code read_reference_code(Node table, const Job& job) {
    std::erase_if(table.children, [](const Node& entry) { return entry.key == "parameters"; });
    if (std::ranges::none_of(job.arguments, lacks_expectation)) {
        table.fail("the reference would go unused: no output is without an 'expect' or 'expect_file'");
    }
    Code code = read_helper_code(table, job);
    if (code.source_for(cpu_backend()) != nullptr) return code;
    for (const Source& source : job.kernel.sources) {
        const Backend backend = backend_of(source.language);
        if (code.source_for(backend) == nullptr) {
            table.fail(
                fmt::format("the reference has no file for {}, and none for the host", name_of(backend)));
        }
    }
    return code;
}

Code read_verifier(const Node& table, const Job& job) {
    const Node* file = table.find("file");
    if (file == nullptr && has_device_code(job.kernel)) table.at("file");
    if (has_device_code({.sources = read_sources(table, &job.kernel)})) {
        table.fail("a verifier is a host function in " + cpu_language_titles());
    }
    return read_helper_code(table, job);
}

void read_reference(const Node* node, const Node& root, Job& job) {
    if (node != nullptr && !node->is_table()) {
        const bool is_known = node->holds<std::string>() && lists_name({"baseline", "none"}, node->text());
        if (!is_known) node->fail_wanting("\"baseline\", \"none\" or { file = ..., function = ... }");
        if (node->text() == "none") return;
    }
    if (node == nullptr && job.verify.verifier) return;
    if (std::ranges::none_of(job.arguments, &Argument::is_output)) {
        fail_at(node != nullptr ? node->origin : root.at("kernel").origin,
                "the kernel has no output to verify: give an argument access = \"write\" or \"read_write\", "
                "or set reference = \"none\" in [verify]");
    }
    if (node != nullptr && node->is_table()) {
        job.verify.reference = read_reference_code(*node, job);
        job.verify.against = Verification::Against::reference;
        if (const Node* seen = node->find("parameters"))
            job.verify.reference_follows_trial = seen->choice({"baseline", "trial"}) == 1;
    } else if (std::ranges::any_of(job.arguments, lacks_expectation)) {
        job.verify.against = Verification::Against::baseline;
    }
}

/// A data file fits one shape only.
void refuse_reshaped_files(const Node& table, const Job& job, const NamedValues& problem,
                           const NamedValues& changes) {
    Scope before = scope_of(problem, generic_device());
    before.add(values_at(job.parameters, Point(job.parameters.size()))).add(job.baseline);
    Scope after = before;
    after.add(changes);
    const auto is_changed = [&](const std::string& name) { return find_value(changes, name) != nullptr; };
    const auto differs = [&](const Expression& axis) {
        return std::ranges::any_of(names_in(axis), is_changed) &&
               !same_value(evaluate(axis, before), evaluate(axis, after));
    };
    for (const Argument& argument : job.arguments) {
        const Contents& contents = argument.fill.is_file() ? argument.fill : argument.expect;
        if (!contents.is_file() || std::ranges::none_of(argument.shape, differs)) continue;
        table.fail(fmt::format("'extra_sizes' with {} changes the size of '{}', which {} fixes",
                               to_text(changes), argument.name, contents.text.text));
    }
}

void read_extra_sizes(const Node& node, const Node& root, Job& job) {
    const NamedValues problem = values_at(job.constants, Point(job.constants.size()));
    for (const Node* table : node.elements()) {
        table->allow_only(names_of(job.constants));
        if (table->children.empty()) table->fail("an extra size must set a constant");
        NamedValues changes = with_derived_constants(root, problem, table->named_values(), table->origin);
        refuse_reshaped_files(*table, job, problem, changes);
        job.verify.extra_sizes.push_back(std::move(changes));
    }
}

}  // namespace

void turn_off_verification(Job& job) {
    job.verify = {.sanitize = job.verify.sanitize, .is_enabled = false};
    for (Argument& argument : job.arguments) argument.expect = {};
}

void read_verification(const Node& root, Job& job) {
    const Node none;
    const Node& table = root.find("verify") != nullptr ? root.at("verify") : none;
    table.allow_only(
        {"reference", "verifier", "rtol", "atol", "on_device", "extra_sizes", "sanitize", "enabled"});
    if (const Node* sanitize = table.find("sanitize")) job.verify.sanitize = sanitize->flag();
    if (const Node* enabled = table.find("enabled"); enabled != nullptr && !enabled->flag())
        return turn_off_verification(job);
    if (const Node* verifier = table.find("verifier")) job.verify.verifier = read_verifier(*verifier, job);
    read_reference(table.find("reference"), root, job);
    const bool has_expectation = std::ranges::any_of(
        job.arguments, [](const Argument& argument) { return argument.expect.kind != Contents::Kind::none; });
    if (job.verify.against == Verification::Against::nothing && !has_expectation) {
        table.refuse({"rtol", "atol"}, "has no effect, since no output is compared");
    }
    if (const Node* rtol = table.find("rtol")) job.verify.rtol = rtol->amount();
    if (const Node* atol = table.find("atol")) job.verify.atol = atol->amount();
    if (const Node* on_device = table.find("on_device")) job.verify.on_device = on_device->flag();
    if (const Node* sizes = table.find("extra_sizes")) read_extra_sizes(*sizes, root, job);
}

}  // namespace tutti::detail
