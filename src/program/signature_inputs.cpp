#include "program/signature_inputs.h"

#include <algorithm>
#include <map>
#include <span>

#include "job/item_type.h"
#include "job/sections.h"
#include "program/prepare.h"
#include "program/tokens.h"

namespace tutti::detail {
namespace {

using NameSet = std::set<std::string>;
using TokenRun = std::span<const pp::Token>;

void add_names(TokenRun tokens, NameSet& names) {
    for (const pp::Token& token : tokens) {
        if (token.is_name()) names.insert(token.text);
    }
}

std::size_t place_of(TokenRun tokens, std::string_view text) {
    return std::ranges::find(tokens, text, &pp::Token::text) - tokens.begin();
}

/// Which names each macro, typedef and constant is made of, and which the wanted declarations hold.
class NameGraph {
public:
    NameGraph(NameSet functions, NameSet symbols)
        : functions_(std::move(functions)), symbols_(std::move(symbols)) {}

    void read(const std::string& text) {
        const pp::Tokens tokens = pp::tokenize(text);
        conditions_.clear();
        depth_ = 0;
        for (std::size_t k = 0; k < tokens.size(); ++k) {
            const pp::Token& token = tokens[k];
            if (token.is("#") && token.starts_line) {
                std::size_t end = k;
                while (end < tokens.size() && !(tokens[end].is("\n") && !tokens[end - 1].is("\\"))) ++end;
                read_directive(TokenRun(tokens).subspan(k + 1, end - k - 1));
                k = end;
            } else if (token.is(";") || token.is("{") || token.is("}")) {
                read_statement();
                depth_ += token.is("{") ? 1 : token.is("}") ? -1 : 0;
            } else if (!token.is("\n")) {
                // What only surrounds a function's name, such as its launch bounds, has no part in its type.
                if (functions_.contains(token.text)) statement_conditions_.clear();
                statement_.push_back(token);
                add_conditions(statement_conditions_);
            }
        }
    }

    /// The names that the declarations lead to.
    NameSet closure() const {
        NameSet reached = roots;
        for (std::vector<std::string> waiting(roots.begin(), roots.end()); !waiting.empty();) {
            const auto found = parts.find(waiting.back());
            waiting.pop_back();
            if (found == parts.end()) continue;
            for (const std::string& name : found->second) {
                if (reached.insert(name).second) waiting.push_back(name);
            }
        }
        return reached;
    }

    std::map<std::string, NameSet> parts;
    NameSet roots;
    NameSet found_functions;
    NameSet template_parameters;
    bool is_conditional = false;

private:
    void add_conditions(NameSet& names) const {
        for (const NameSet& condition : conditions_) names.insert(condition.begin(), condition.end());
    }

    void read_directive(TokenRun line) {
        if (line.empty()) return;
        const std::string& directive = line[0].text;
        if (directive.starts_with("if")) conditions_.emplace_back();
        if (directive == "define" && line.size() > 1) {
            add_names(line.subspan(2), parts[line[1].text]);
            add_conditions(parts[line[1].text]);
        } else if (directive == "include") {
            if (line.size() > 1) add_names(line.subspan(1, 1), roots);
            add_conditions(roots);
        } else if (!conditions_.empty() && directive == "endif") {
            conditions_.pop_back();
        } else if (!conditions_.empty() && (directive.starts_with("if") || directive.starts_with("el"))) {
            add_names(line.subspan(1), conditions_.back());
        }
    }

    void read_statement() {
        const pp::Tokens tokens = std::exchange(statement_, {});
        const NameSet conditions = std::exchange(statement_conditions_, {});
        const TokenRun all(tokens);
        const auto add = [&](TokenRun run, NameSet& names) {
            add_names(run, names);
            names.insert(conditions.begin(), conditions.end());
        };
        const auto has = [&](std::string_view word) { return place_of(all, word) < all.size(); };
        if (has("typedef"))
            add(all, parts[all[std::max<std::size_t>(place_of(all, "__attribute__"), 1) - 1].text]);
        const bool may_define = has("using") || has("constexpr") || depth_ == 0;
        for (std::size_t k = 0; k < all.size(); ++k) {
            const std::string_view next = k + 1 < all.size() ? all[k + 1].text : std::string_view();
            if (may_define && next == "=") add(all.subspan(k + 1), parts[all[k].text]);
            if (depth_ == 0 && symbols_.contains(all[k].text)) add(all, roots);
            if (!functions_.contains(all[k].text) || next != "(") continue;
            found_functions.insert(all[k].text);
            add(all.subspan(k), roots);
            is_conditional = is_conditional || !conditions.empty();
            if (has("template")) read_template_head(all.first(k));
        }
    }

    void read_template_head(TokenRun head) {
        head = head.first(place_of(head, "__launch_bounds__"));
        for (std::size_t k = 1; k < head.size(); ++k) {
            if (head[k].is(",") || head[k].is(">") || head[k].is("="))
                template_parameters.insert(head[k - 1].text);
        }
    }

    NameSet functions_;
    NameSet symbols_;
    std::vector<NameSet> conditions_;
    pp::Tokens statement_;
    NameSet statement_conditions_;
    int depth_ = 0;
};

/// "k" for "space::k<4>".
std::string bare_name(const std::string& function) {
    const std::vector<std::string> words = pp::words_in(function.substr(0, function.find('<')));
    return words.empty() ? "" : words.back();
}

}  // namespace

SignatureInputs signature_inputs(const Job& job, Role role, Backend backend, const Program& program) {
    NameSet functions;
    for (const std::string& function : program.functions) functions.insert(bare_name(function));
    NameSet symbols;
    for (const Argument& argument : job.arguments) symbols.insert(argument.symbol);
    NameGraph graph(functions, symbols);
    for (const Argument& argument : job.arguments) {
        for (std::string& name : names_in_type(argument)) graph.roots.insert(std::move(name));
    }
    const Source& source = source_of(job, role, backend);
    if (!source.generator.empty()) graph.read(program.source);
    for (const auto& [path, bytes] : job.files) {
        if (source.generator.empty() && !is_data_file(job, path)) graph.read(bytes);
    }
    for (const Expression& option : source.options) {
        const std::size_t at = option.text.find("-D");
        if (at == std::string::npos) continue;
        const std::vector<std::string> words = pp::words_in(option.text.substr(at + 2));
        if (words.empty()) continue;
        for (const std::string& word : pp::words_in(option.text)) graph.parts[words[0]].insert(word);
    }
    const auto is_template_parameter = [&](const auto& name) {
        return graph.template_parameters.contains(name);
    };
    const bool follows_template = std::ranges::any_of(graph.closure(), is_template_parameter);
    for (const Stage& stage : code_of(job, role).stages) {
        const std::string& text = stage.function.text;
        for (const std::string& word : pp::words_in(follows_template ? text : text.substr(0, text.find('<'))))
            graph.roots.insert(word);
    }
    const NameSet reached = graph.closure();
    const bool is_found = graph.found_functions == functions && traits_of(source.language).syntax.is_c_like;
    SignatureInputs inputs;
    for (const Parameter& parameter : job.parameters) {
        if (!is_found || !source.generator.empty() || reached.contains(parameter.name))
            inputs.parameters.insert(parameter.name);
    }
    const auto is_defined = [&](const std::string& name) {
        return graph.parts.contains(name) || inputs.parameters.contains(name);
    };
    inputs.are_literal =
        is_found && !graph.is_conditional && !follows_template && std::ranges::none_of(reached, is_defined);
    return inputs;
}

}  // namespace tutti::detail
