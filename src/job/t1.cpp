#include "job/t1.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "job/sections.h"
#include "job/t1_reader.h"

namespace tutti::detail {
namespace {

void translate_parameter(T1Reader& reader, const Node& table, Node& parameters) {
    const Node& name = reader.at(table, {"Name"});
    check_new_name({.key = name.text(), .origin = name.origin}, Job{});
    const Node& given = reader.at(table, {"Values"});
    if (const Node* type = reader.find(table, {"Type"})) {
        T1Reader::choice(*type, {"int", "uint", "float", "double", "bool", "string"});
    }
    std::vector<Value> values;
    if (given.holds<std::string>()) {
        values = evaluate_list(given.expression(), {});
    } else {
        for (const Node* element : given.elements()) values.push_back(element->scalar());
    }
    const std::vector<Value> distinct = without_repeats(values);
    if (distinct.size() < values.size()) {
        reader.warn_at(given, fmt::format("'{}' repeats values, which count once", name.text()));
    }
    const bool is_formula = given.holds<std::string>() && given.text().find("range") != std::string::npos;
    if (is_formula && distinct.size() == values.size()) {
        parameters.add(name.text(), given.value, name.origin);
    } else {
        Node& list = parameters.add(Node::Kind::list, name.text(), name.origin);
        for (const Value& value : distinct) list.add("", value, given.origin);
    }
    reader.parameters.push_back({name.text(), distinct});
}

void translate_conditions(T1Reader& reader, const Node& conditions, Node& space) {
    if (conditions.elements().empty()) return;
    Node& restrictions = space.add(Node::Kind::list, "restrictions", conditions.origin);
    for (const Node* table : conditions.elements()) {
        // Real files get this list wrong, and the expression says the same.
        reader.find(*table, {"Parameters"});
        const Node& expression = reader.at(*table, {"Expression"});
        check_names(expression.expression(), names_of(reader.parameters));
        restrictions.add("", expression.text(), expression.origin);
        reader.conditions.push_back(expression.expression());
    }
}

/// Returns the parameters' tables.
const Node& translate_space(T1Reader& reader, const Node& t1, Node& parameters, Node& space) {
    const Node& section = reader.at(t1, {"ConfigurationSpace"});
    const Node& tables = reader.at(section, {"TuningParameters"});
    if (tables.elements().empty() || tables.elements().size() > max_job_entries) {
        tables.fail(fmt::format("'{}' must have 1 to {} entries", tables.key, max_job_entries));
    }
    for (const Node* table : tables.elements()) translate_parameter(reader, *table, parameters);
    if (const Node* conditions = reader.find(section, {"Conditions", "Constraints"})) {
        translate_conditions(reader, *conditions, space);
    }
    return tables;
}

void translate_defaults(T1Reader& reader, const Node& tables, Node& space) {
    NamedValues configuration;
    bool has_any = false;
    for (const Node* table : tables.elements()) {
        const Parameter& parameter = reader.parameters[configuration.size()];
        const Node* given = reader.find(*table, {"Default"});
        const bool is_one = given != nullptr && given->elements().size() == 1;
        has_any = has_any || given != nullptr;
        configuration.emplace_back(parameter.name,
                                   is_one ? given->elements().front()->scalar() : Value(not_measured));
        if (parameter.values.size() == 1) configuration.back().second = parameter.values.front();
    }
    if (!has_any) return;
    for (const Parameter& parameter : reader.parameters) {
        if (find_point({parameter}, configuration)) continue;
        reader.warn_at(
            tables,
            fmt::format("the defaults are not used as the baseline: '{}' has no Default among its values",
                        parameter.name));
        return;
    }
    if (!reader.is_valid(configuration)) {
        reader.warn_at(tables, "the defaults are not used as the baseline: they break a condition");
        return;
    }
    Node& baseline = space.add(Node::Kind::table, "baseline", tables.origin);
    for (const auto& [name, value] : configuration) baseline.add(name, value, tables.origin);
}

/// T1 has no templates, so its braces are plain.
std::string plain_template(const Node& node) {
    std::string text;
    for (const char letter : node.text()) text.append(letter == '{' || letter == '}' ? 2 : 1, letter);
    return text;
}

/// Kernel Tuner also looks one folder up, and the benchmark hub's files rely on that.
std::string kernel_path(const T1Reader& reader, Node file) {
    const std::filesystem::path folder = reader.folder;
    std::error_code ignored;
    if (!exists(folder / file.text(), ignored) && exists(folder / ".." / file.text(), ignored)) {
        file.value = "../" + file.text();
    }
    return reader.path(file);
}

void translate_options(T1Reader& reader, const Node& specification, Node& kernel) {
    const Node* given = reader.find(specification, {"CompilerOptions"});
    if (given == nullptr || given->elements().empty()) return;
    Node options{Node::Kind::list, "options", given->origin};
    for (const Node* option : given->elements()) {
        // KTT's files write "" for none.
        const bool is_blank =
            option->holds<std::string>() &&
            std::get<std::string>(option->value).find_first_not_of(' ') == std::string::npos;
        if (!is_blank) options.add("", plain_template(*option), option->origin);
    }
    if (!options.children.empty()) kernel.children.push_back(std::move(options));
}

/// Kernel Tuner knows them by this name.
void pass_unroll_factors_as_constants(const T1Reader& reader, Node& kernel) {
    Node passing{Node::Kind::table, "parameters_as", kernel.origin};
    for (const Parameter& parameter : reader.parameters) {
        if (parameter.name.find("loop_unroll_factor") == std::string::npos) continue;
        passing.add(parameter.name, std::string("constant"), kernel.origin);
    }
    if (!passing.children.empty()) kernel.children.push_back(passing);
}

std::pair<const LanguageTraits*, T1Dialect> t1_language(const Node& node) {
    std::vector<std::pair<const LanguageTraits*, T1Dialect>> known;
    std::vector<std::string> names;
    for (const LanguageTraits* traits : all_languages()) {
        const std::optional<T1Dialect>& dialect = traits->t1;
        if (!dialect) continue;
        known.emplace_back(traits, *dialect);
        names.push_back(dialect->name);
    }
    return known.at(T1Reader::choice(node, names));
}

/// Returns what the kernel can be given.
KernelMemory translate_kernel(T1Reader& reader, const Node& specification, Node& kernel) {
    const Node& language = reader.at(specification, {"Language"});
    const auto [traits, dialect] = t1_language(language);
    const Node& file = reader.at(specification, {"KernelFile"});
    const Node& function = reader.at(specification, {"KernelName"});
    kernel.origin = specification.origin;
    kernel.add("file", kernel_path(reader, file), file.origin);
    kernel.add("language", std::string(name_of(traits->language)), language.origin);
    kernel.add("function", plain_template(function), function.origin);
    translate_options(reader, specification, kernel);
    kernel.add("kernel_tuner_macros", true, specification.origin);
    if (dialect.unroll_factors_are_constants) pass_unroll_factors_as_constants(reader, kernel);
    translate_grid(reader, specification, dialect, kernel);
    const Node* bytes = reader.find(specification, {"SharedMemory"});
    if (bytes == nullptr || to_number(bytes->scalar()) == 0) return traits->memory;
    if (traits->memory.has_dynamic_shared_memory) {
        kernel.add("shared_memory", reader.expression(*bytes), bytes->origin);
    } else {
        reader.leave(*bytes);
    }
    return traits->memory;
}

Node section_named(const std::string& name, const Node& t1) { return {Node::Kind::table, name, t1.origin}; }

}  // namespace

Translation translate_t1_space(const Node& t1) {
    T1Reader reader;
    Node parameters = section_named("parameters", t1);
    Node space = section_named("space", t1);
    translate_space(reader, t1, parameters, space);
    // A misspelt "Conditions" would change the count.
    const Node& section = reader.at(t1, {"ConfigurationSpace"});
    for (const Node* table : reader.at(section, {"TuningParameters"}).elements())
        reader.find(*table, {"Default"});
    reader.warn_of_unused_fields(section);
    return {{.origin = t1.origin, .children = {parameters, space}}, reader.warnings};
}

Translation translate_t1(const Node& t1, const std::string& folder, const std::string& new_folder) {
    T1Reader reader;
    reader.folder = folder;
    reader.new_folder = new_folder;
    Node parameters = section_named("parameters", t1);
    Node space = section_named("space", t1);
    translate_defaults(reader, translate_space(reader, t1, parameters, space), space);

    const Node& specification = reader.at(t1, {"KernelSpecification"});
    Node kernel = section_named("kernel", t1);
    const KernelMemory takes = translate_kernel(reader, specification, kernel);
    Node constants = section_named("constants", t1);
    for (const auto& [name, value] : reader.constants) constants.add(name, value, specification.origin);
    Node arguments{Node::Kind::list, "arguments", specification.origin};
    translate_arguments(reader, specification, takes, arguments);

    Node verify = section_named("verify", t1);
    if (std::ranges::none_of(arguments.children,
                             [](const Node& table) { return table.find("access") != nullptr; })) {
        reader.warn_at(specification, "no argument is written, so nothing is verified");
        verify.add("reference", std::string("none"), specification.origin);
    }
    Node search = section_named("search", t1);
    translate_search(reader, t1, search);
    reader.warn_of_unused_fields(t1);
    return {
        {.origin = t1.origin, .children = {kernel, constants, parameters, space, arguments, verify, search}},
        reader.warnings};
}

}  // namespace tutti::detail
