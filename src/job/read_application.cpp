#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "backends/traits.h"
#include "job/output_pattern.h"
#include "job/problem.h"
#include "job/sections.h"

namespace tutti::detail {
namespace {

constexpr double usual_application_timeout = 900;
constexpr std::uint32_t usual_application_finalists = 4;

/// Reads what has `{expression}` parts, and checks the names in them.
class TemplateReader {
public:
    explicit TemplateReader(const Job& job) : known_(names_of(job.parameters)) {
        for (const Parameter& constant : job.constants) known_.push_back(constant.name);
        for (const auto& entry : scope_of({}, generic_device()).values) known_.push_back(entry.first);
        known_.emplace_back("job.folder");
    }

    /// A build serves every device of a model, and a run has one.
    void turn_to_the_run() { known_.emplace_back("device.ordinal"); }

    Expression word(const Node& node) {
        Expression text{to_text(node.scalar()), node.origin};
        note(interpolated_parts(text));
        return text;
    }

    CommandTemplate command(const Node& node) {
        if (!node.is_list() || node.children.empty()) {
            node.fail(fmt::format(
                R"('{}' must be a list of words, such as ["make", "N={{n}}"]; no shell reads it)", node.key));
        }
        CommandTemplate words;
        for (const Node* element : node.elements()) words.push_back(word(*element));
        return words;
    }

    std::vector<CommandTemplate> commands(const Node& node) {
        if (!node.is_list() || node.children.empty() || !node.children.front().is_list())
            return {command(node)};
        std::vector<CommandTemplate> list;
        for (const Node* element : node.elements()) list.push_back(command(*element));
        return list;
    }

    NamedTemplates variables(const Node& table) {
        NamedTemplates list;
        for (const Node& entry : table.entries()) {
            if (!is_identifier(entry.key)) entry.fail(fmt::format("'{}' cannot name a variable", entry.key));
            list.emplace_back(entry.key, word(entry));
        }
        return list;
    }

    Expression pattern(const Node& node, bool captures_number) {
        Expression text{node.text(), node.origin};
        note(OutputPattern::parts_of(text, captures_number));
        return text;
    }

    bool has_used(const std::string& name) const { return used_.contains(name); }

private:
    void note(const std::vector<Expression>& parts) {
        for (const Expression& part : parts) {
            check_names(part, known_);
            for (std::string& name : names_in(part)) used_.insert(std::move(name));
        }
    }

    std::vector<std::string> known_;
    std::set<std::string> used_;
};

void read_build(const Node& table, TemplateReader& reader, Application& application) {
    if (const Node* files = table.find("files")) {
        for (const Node* file : files->elements())
            application.listed_files.push_back({file->text(), file->origin});
    }
    const Node* build = table.find("build");
    if (build == nullptr) return table.refuse({"build_environment", "keep"}, "needs a 'build'");
    application.build = reader.commands(*build);
    if (const Node* node = table.find("build_environment"))
        application.build_environment = reader.variables(*node);
    if (const Node* keep = table.find("keep")) {
        for (const Node* name : keep->elements()) application.keep.push_back(file_key(*name));
    }
}

void read_figures(const Node& table, const Job& job, TemplateReader& reader, Application& application) {
    for (const auto& [key, unit] : {std::pair("time_ms", 1.0), {"time_s", 1e3}, {"time_us", 1e-3}}) {
        const Node* node = table.find(key);
        if (node == nullptr) continue;
        if (!application.time.empty()) node->fail("give only one of 'time_ms', 'time_s' and 'time_us'");
        application.time = reader.pattern(*node, true);
        application.ms_per_time_unit = unit;
    }
    const Node* metrics = table.find("metrics");
    if (metrics == nullptr) return;
    for (const Node& entry : metrics->entries()) {
        check_new_name(entry, job);
        application.metrics.emplace_back(entry.key, reader.pattern(entry, true));
    }
}

void read_checks(const Node& table, TemplateReader& reader, Application& application) {
    if (const Node* expect = table.find("expect")) {
        for (const Node* element : expect->elements())
            application.expect.push_back(reader.pattern(*element, false));
    }
    if (const Node* verify = table.find("verify")) application.verify = reader.command(*verify);
    const Node* files = table.find("expect_files");
    if (files == nullptr) return table.refuse({"rtol", "atol"}, "needs 'expect_files'");
    for (const Node& entry : files->entries()) {
        if (entry.is_table()) entry.fail(R"(put the file's name in quotes, as in "out.txt" = "right.txt")");
        const std::string written = std::filesystem::path(entry.key).lexically_normal();
        if (written.empty() || written.starts_with('/') || written.starts_with("../"))
            entry.fail(fmt::format("'{}' must lie in the folder of the run", entry.key));
        application.expect_files.emplace_back(written, reader.word(entry));
    }
    if (const Node* rtol = table.find("rtol")) application.rtol = rtol->amount();
    if (const Node* atol = table.find("atol")) application.atol = atol->amount();
}

void refuse_what_is_for_kernels(const Node& root) {
    root.refuse({"kernel", "stages", "arguments", "types"}, "cannot go with [application]");
    root.refuse({"verify"}, "is for kernels; [application] has 'expect', 'expect_files' and 'verify'");
    if (const Node* measure = root.find("measure"))
        measure->refuse({"cache", "energy", "energy_seconds", "error", "screen", "restore"},
                        "is for kernels, not for an application");
}

void warn_of_idle_parameters(const Node& root, const Job& job, const TemplateReader& reader) {
    for (const Parameter& parameter : job.parameters) {
        if (parameter.values.size() == 1 || reader.has_used(parameter.name)) continue;
        const Origin& origin = root.at("parameters").at(parameter.name).origin;
        warn(fmt::format("{}:{}: nothing uses the parameter '{}'; write {{{}}} in a command or a variable",
                         origin.file, origin.line, parameter.name, parameter.name));
    }
}

/// What results and generated headers call it.
std::string application_name(const Application& application) {
    const std::string stem = std::filesystem::path(application.run.front().text).stem();
    return is_identifier(stem) ? stem : "application";
}

}  // namespace

void read_application(const Node& root, Job& job) {
    refuse_what_is_for_kernels(root);
    const Node& table = root.at("application");
    table.allow_only({"files", "backend", "build", "build_environment", "keep", "run", "environment", "stdin",
                      "time_ms", "time_s", "time_us", "metrics", "expect", "expect_files", "rtol", "atol",
                      "verify"});
    Application application{table.origin};
    if (const Node* backend = table.find("backend"))
        application.backend = all_backends()[backend->choice(backend_names())].backend;
    TemplateReader reader(job);
    read_build(table, reader, application);
    reader.turn_to_the_run();
    application.run = reader.command(table.at("run"));
    if (const Node* node = table.find("environment")) application.environment = reader.variables(*node);
    if (const Node* node = table.find("stdin")) application.input = reader.word(*node);
    warn_of_idle_parameters(root, job, reader);
    read_figures(table, job, reader, application);
    read_checks(table, reader, application);

    job.kernel.sources = {{.language = application_language()}};
    job.kernel.stages = {{.function = {application_name(application), table.origin}}};
    job.measure.compile_timeout = job.measure.run_timeout = usual_application_timeout;
    job.measure.finalists = usual_application_finalists;
    job.application = std::move(application);
}

void check_application_quantities(const Node& root, const Job& job) {
    if (!job.application) return;
    if (job.measure.energy || job.measure.error) {
        fail_at(job.application->origin,
                "energy_j, power_w and error are measured only for kernels; read such a figure from the "
                "output, with 'metrics' in [application]");
    }
    const Node* metrics = root.find("metrics");
    if (metrics == nullptr) return;
    for (const auto& printed : job.application->metrics)
        metrics->refuse({printed.first}, "is already the name of a metric in [application]");
}

std::vector<std::string> quantities_of(const Job& job) {
    std::vector<std::string> names = measured_quantities();
    if (!job.application) {
        names.insert(names.end(), profile_quantities().begin(), profile_quantities().end());
        return names;
    }
    for (const auto& printed : job.application->metrics) names.push_back(printed.first);
    return names;
}

std::string checks_in_words(const Application& application) {
    std::vector<std::string> parts;
    if (!application.expect.empty()) parts.emplace_back("matched with a pattern");
    if (!application.expect_files.empty()) parts.emplace_back("compared with the expected files");
    if (!application.verify.empty()) parts.emplace_back("checked by a command");
    return parts.empty() ? "checked by its exit code" : in_words(parts, "and");
}

}  // namespace tutti::detail
