#include "program/python_program.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <map>
#include <sstream>

#include "job/array_form.h"
#include "job/problem.h"
#include "job/python_tools.h"
#include "job/sections.h"
#include "program/header_search.h"
#include "program/includes.h"
#include "program/tokens.h"

namespace tutti::detail {
namespace {

/// As Python's json module reads it.
std::string json_of(const Value& value) {
    const auto* number = std::get_if<double>(&value);
    if (number == nullptr || std::isfinite(*number)) return toml_literal(value);
    return std::isnan(*number) ? "NaN" : *number > 0 ? "Infinity" : "-Infinity";
}

std::string json_list(const std::vector<std::string>& parts) { return "[" + join(parts, ",") + "]"; }

std::string json_texts(std::vector<std::string> texts) {
    for (std::string& text : texts) text = json_of(text);
    return json_list(texts);
}

std::string json_table(const NamedValues& values) {
    std::vector<std::string> entries;
    for (const auto& [name, value] : values) entries.push_back(json_of(name) + ":" + json_of(value));
    return "{" + join(entries, ",") + "}";
}

NamedValues python_files(const Job& job, const Source& source) {
    NamedValues files;
    for (const auto& [path, text] : job.files) {
        if (path.ends_with(".py") || lists_name(source.files, path)) files.emplace_back(path, text);
    }
    return files;
}

bool has_whole_word(std::string_view text, std::string_view word) {
    const auto is_letter_at = [&](std::size_t at) {
        return at < text.size() &&
               (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
    };
    for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
        if (!is_letter_at(at - 1) && !is_letter_at(at + word.size())) return true;
    }
    return false;
}

class PythonDraft {
public:
    PythonDraft(const PythonRequest& request, const NamedValues& files, const Program& program)
        : request_(request),
          job_(request.job),
          python_(traits_of(program.language).python.value()),
          files_(files),
          options_(join(request.options, "\n")),
          scope_(scope_of(request.constants, request.device).add(request.configuration)) {
        const auto is_defined_here = [&](const std::string& function) { return has_word("def " + function); };
        is_exact_ =
            has_word(python_.reads_arguments) || !std::ranges::all_of(program.functions, is_defined_here);
    }

    /// The parameters and constants that a kernel may take by name.
    NamedValues values() const {
        NamedValues values = request_.constants;
        std::erase_if(values, [&](const auto& constant) {
            const bool is_argument = std::ranges::count(job_.arguments, constant.first, &Argument::name) > 0;
            return is_argument && !has_whole_word(options_, constant.first);
        });
        for (std::size_t k = 0; k < job_.parameters.size(); ++k) {
            const Value* value = find_value(request_.configuration, job_.parameters[k].name);
            if (value != nullptr && job_.passing.at(k) != Passing::none)
                values.emplace_back(job_.parameters[k].name, *value);
        }
        std::erase_if(values, [&](const auto& value) {
            return !is_exact_ && !has_word(value.first) && !has_whole_word(options_, value.first) &&
                   !lists_name(python_.launch_parameters, value.first);
        });
        return values;
    }

    /// One list of arguments, or one for each step if they follow it.
    std::string calls_of(const Stage& stage) {
        const bool follows_step = std::ranges::any_of(stage.arguments, [&](std::uint32_t position) {
            const std::vector<Expression>& value = job_.arguments[position].value;
            return !value.empty() && lists_name(names_in(value.front()), "step");
        });
        constexpr std::int64_t most_steps = 10000;
        const std::int64_t steps =
            follows_step && !stage.repeat.empty() ? evaluate_integer(stage.repeat, scope_) : 1;
        std::vector<std::string> calls;
        for (std::int64_t step = 0; step < std::clamp<std::int64_t>(steps, 1, most_steps); ++step) {
            scope_.values["step"] = step;
            std::vector<std::string> arguments;
            arguments.reserve(stage.arguments.size());
            for (const std::uint32_t position : stage.arguments)
                arguments.push_back(described(job_.arguments[position]));
            calls.push_back(json_list(arguments));
        }
        return json_list(calls);
    }

private:
    bool has_word(const std::string& word) const {
        return std::ranges::any_of(files_, [&](const auto& file) {
            return has_whole_word(std::get<std::string>(file.second), word);
        });
    }

    std::string described(const Argument& argument) const {
        const ItemType type = item_type(argument, scope_);
        const Field& field = type.fields.front();
        if (type.is_struct() || field.count > 1)
            fail_at(argument.origin,
                    fmt::format("'{}' is {}, which is no plain number", argument.name, type.name));
        const std::string head =
            fmt::format(R"({{"name":"{}","type":"{}")", argument.name, name_of(field.type));
        if (argument.is_scalar())
            return fmt::format(R"({},"value":{}}})", head,
                               field.is_pointer ? "null" : scalar(argument, field.type));
        std::vector<std::string> axes;
        if (is_exact_ || has_whole_word(options_, argument.name)) {
            for (const std::size_t axis : shape_of(argument, scope_)) axes.push_back(std::to_string(axis));
        }
        return fmt::format(R"({},"shape":{}}})", head, json_list(axes));
    }

    std::string scalar(const Argument& argument, ElementType type) const {
        const Expression& value = argument.value.at(0);
        if (is_floating(type)) return is_exact_ ? json_of(evaluate_number(value, scope_)) : "0.5";
        if (type == ElementType::boolean) return json_of(evaluate_truth(value, scope_));
        std::array<char, sizeof(std::int64_t)> stored{};
        store_integer(type, stored.data(), 0, evaluate_integer(value, scope_));
        const std::int64_t integer = load_integer(type, stored.data(), 0);
        if (type == ElementType::uint64 && integer < 0)
            return std::to_string(static_cast<std::uint64_t>(integer));
        return json_of(is_exact_ ? integer : python_.alike_integer(integer));
    }

    const PythonRequest& request_;
    const Job& job_;
    const PythonKernels& python_;
    const NamedValues& files_;
    std::string options_;
    Scope scope_;
    bool is_exact_ = false;
};

}  // namespace

void bundle_modules(Job& job, const Code& code, const Source& source) {
    std::vector<std::string> functions;
    functions.reserve(code.stages.size());
    for (const Stage& stage : code.stages) functions.push_back(stage.function.text);
    // An option may name a function of the file, and may get that name from a parameter.
    std::vector<std::string> words;
    words.reserve(source.options.size());
    for (const Expression& option : source.options) words.push_back(option.text);
    for (const Parameter& parameter : job.parameters) {
        for (const Value& value : parameter.values) {
            if (const auto* text = std::get_if<std::string>(&value)) words.push_back(*text);
        }
    }
    const std::string question =
        fmt::format(R"({{"folder":{},"files":{},"main":{},"include_paths":{},"functions":{},"words":{}}})",
                    json_of(job.folder), json_table(python_files(job, source)), json_texts(source.files),
                    json_texts(job.include_paths), json_texts(functions), json_texts(words));
    // Whatever keeps this from working, the compiler meets it too, and tells of it.
    const PythonTools tools(source.language, job.kernel.compiler_for(source.language));
    std::istringstream paths(tools.run({"imports"}, question).output);
    for (std::string path; std::getline(paths, path) && !path.empty();) {
        if (!job.files.contains(path))
            job.files[path] = pp::plain_text(read_file(path_in_job(job, path), source_size_limit));
    }
}

const std::string& write_python_program(const PythonRequest& request, Program& program) {
    const Job& job = request.job;
    const Source& source = source_of(job, request.role, request.device.backend);
    program.options = request.options;
    program.interpreter = job.kernel.compiler_for(source.language);
    NamedValues files = python_files(job, source);
    std::vector<std::string> main = source.files;
    if (!source.generator.empty()) {
        Generators::Output output = request.generators.run(source, request.configuration);
        program.fault = std::move(output.fault);
        files.emplace_back(main.emplace_back("generated.py"), std::move(output.text));
    }
    if (!request.is_for_compiler) {
        for (const std::string& path : main) program.source += to_text(*find_value(files, path));
        return program.source;
    }
    PythonDraft draft(request, files, program);
    const NamedValues values = draft.values();
    for (const auto& value : values) {
        if (request.survey != nullptr) request.survey->used.insert(value.first);
    }
    std::vector<std::string> calls;
    try {
        for (const Stage& stage : code_of(job, request.role).stages) calls.push_back(draft.calls_of(stage));
    } catch (const InputError& error) {
        program.fault = error.what();
    }
    program.source = fmt::format(
        R"({{"files":{},"main":{},"include_paths":{},"functions":{},"options":{},"values":{},"calls":{},)"
        R"("architecture":"{}","shared_memory":{},"is_tuned":{}}})",
        json_table(files), json_texts(main), json_texts(job.include_paths), json_texts(program.functions),
        json_texts(program.options), json_table(values), json_list(calls), program.architecture,
        request.device.attribute("max_shared_memory_per_block_optin"), request.role == Role::kernel);
    return program.source;
}

}  // namespace tutti::detail
