#include "worker/matching/parameter_match.h"

#include <fmt/core.h>

#include <algorithm>

#include "job/item_type.h"
#include "job/sections.h"
#include "program/settings.h"
#include "program/tokens.h"

namespace tutti::detail {
namespace {

std::size_t position_of_parameter(const Job& job, const std::string& name) {
    return std::ranges::find(job.parameters, name, &Parameter::name) - job.parameters.begin();
}

/// Whether it gives the only value that the parameter has.
bool changes_nothing(const Override& found, const Parameter& parameter, Language language) {
    std::string value = found.value;
    if (value.starts_with('(') && value.ends_with(')')) value = value.substr(1, value.size() - 2);
    return std::ranges::all_of(parameter.values, [&](const Value& listed) {
        const std::string given = setting_of(parameter.name, listed, Passing::macro, language).value;
        return given == value || given == found.value;
    });
}

std::string mend_of_override(const Job& job, const Override& found, const std::set<std::string>& words) {
    if (job.passing.at(position_of_parameter(job, found.parameter)) == Passing::constant)
        return "remove the line, or pass the parameter as a macro, since #ifndef cannot see a constant";
    std::string mend =
        fmt::format("remove the line, or put it between '#ifndef {}' and '#endif'", found.parameter);
    if (job.kernel_tuner_macros || !words.contains("kernel_tuner")) return mend;
    return mend + ", or set kernel_tuner_macros = true in [kernel]";
}

void add_words_of(const Expression& expression, std::set<std::string>& words) {
    for (std::string& word : pp::words_in(expression.text)) words.insert(std::move(word));
}

std::set<std::string> words_that_shape_a_run(const Job& job) {
    std::set<std::string> words;
    const auto add = [&](const std::vector<Expression>& expressions) {
        for (const Expression& expression : expressions) add_words_of(expression, words);
    };
    for (const Source& source : job.kernel.sources) add(source.options);
    for (const Stage& stage : job.kernel.stages) {
        add({stage.function, stage.repeat});
        add(stage.launch_expressions());
    }
    for (const Argument& argument : job.arguments) {
        add(argument.shape);
        add(argument.value);
        add(expressions_in(argument.fill));
        add(expressions_in(argument.expect));
        for (std::string& name : names_in_type(argument)) words.insert(std::move(name));
    }
    return words;
}

/// Whether the two differ only in case, in underscores, or in a letter or two.
bool is_near_name(std::string a, std::string b) {
    for (std::string* name : {&a, &b}) {
        std::erase(*name, '_');
        for (char& letter : *name)
            letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    const std::size_t longest = std::max(a.size(), b.size());
    const std::size_t start = std::ranges::mismatch(a, b).in1 - a.begin();
    const std::size_t end = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
    const std::size_t shared = std::min({start + end, a.size(), b.size()});
    return longest - shared <= 2 && 2 * shared >= longest;
}

/// Where the job file first has the name as a key or a string.
Origin origin_of_parameter(const Job& job, const std::string& name) {
    for (const pp::Token& token : pp::tokenize(job.text)) {
        const std::size_t next = job.text.find_first_not_of(' ', token.offset + token.text.size());
        const bool is_key = token.is(name) && next != std::string::npos && job.text[next] == '=';
        if (!is_key && !token.is('"' + name + '"')) continue;
        return {job.path,
                1 + static_cast<int>(std::count(job.text.data(), job.text.data() + token.offset, '\n'))};
    }
    return {job.path};
}

}  // namespace

Mismatches overridden_parameters(const Job& job, const std::vector<Survey>& surveys, const AskCompiler& ask) {
    Mismatches mismatches;
    std::set<std::string> seen;
    for (const Survey& survey : surveys) {
        std::optional<std::string> message;
        for (const Override& found : survey.overrides) {
            const std::size_t position = position_of_parameter(job, found.parameter);
            if (position == job.parameters.size() || !seen.insert(found.origin.file + found.mark()).second)
                continue;
            if (changes_nothing(found, job.parameters[position], survey.marked.language)) continue;
            if (!found.is_certain && !message) message = ask(survey.marked);
            if (!found.is_certain && message && message->find(found.mark()) == std::string::npos) continue;
            const bool is_known = found.is_certain || message;
            const bool is_everywhere = std::ranges::all_of(surveys, [&](const Survey& other) {
                return std::ranges::any_of(other.overrides, [&](const Override& each) {
                    return each.parameter == found.parameter && !each.follows_use;
                });
            });
            const char* extent = is_everywhere       ? ""
                                 : found.follows_use ? " from here on"
                                                     : " in some configurations";
            const std::vector<std::string> words = pp::words_in(survey.marked.source);
            mismatches.push_back(
                {is_known && is_everywhere && job.verify.is_enabled ? Mismatch::Effect::misreads
                                                                    : Mismatch::Effect::doubtful,
                 text_at(found.origin,
                         fmt::format("this #define {} the parameter '{}'{}; {}",
                                     is_known ? "overrides" : "may override", found.parameter, extent,
                                     mend_of_override(job, found, {words.begin(), words.end()})))});
        }
    }
    return mismatches;
}

Mismatches unused_parameters(const Job& job, const std::vector<Survey>& surveys,
                             const std::set<std::string>& words) {
    // A generator is given every parameter.
    if (std::ranges::any_of(job.kernel.sources,
                            [](const Source& source) { return !source.generator.empty(); }))
        return {};
    const std::set<std::string> in_job = words_that_shape_a_run(job);
    std::set<std::string> in_formulas;
    for (const Expression& restriction : job.restrictions) add_words_of(restriction, in_formulas);
    for (const auto& metric : job.metrics) add_words_of(metric.second, in_formulas);
    Mismatches mismatches;
    for (std::size_t k = 0; k < job.parameters.size(); ++k) {
        const std::string& name = job.parameters[k].name;
        const bool is_passed = job.passing.at(k) != Passing::none;
        const bool serves_as_constant = job.parameters[k].values.size() == 1 && in_formulas.contains(name);
        if (in_job.contains(name) || (is_passed && words.contains(name)) || serves_as_constant) continue;
        if (std::ranges::any_of(surveys, [&](const Survey& survey) { return survey.used.contains(name); }))
            continue;
        std::vector<std::string> near;
        for (const std::string& word : words) {
            if (is_near_name(word, name) && position_of_parameter(job, word) == job.parameters.size())
                near.push_back(word);
        }
        const std::string hint =
            words.contains(name) ? "; parameters_as keeps it from the source" : suggest(name, near);
        mismatches.push_back({Mismatch::Effect::doubtful,
                              text_at(origin_of_parameter(job, name),
                                      fmt::format("nothing uses the parameter '{}'{}", name, hint))});
    }
    return mismatches;
}

}  // namespace tutti::detail
