#include <algorithm>
#include <cctype>
#include <map>
#include <sstream>
#include <utility>

#include "job/sections.h"
#include "job/signature.h"

namespace tutti::detail {
namespace {

/// Without comments or continuations, and in lower case outside quotes. Only words keep a space between them.
std::vector<std::string> fortran_statements(std::string_view source) {
    std::vector<std::string> statements(1);
    std::istringstream lines{std::string(source)};
    const auto is_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    for (std::string line; std::getline(lines, line);) {
        char quote = 0;
        bool continues = false;
        bool follows_space = true;
        bool is_blank = true;
        for (const char letter : line) {
            if (quote == 0 && (letter == '!' || letter == '#')) break;
            if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
                follows_space = true;
                continue;
            }
            continues = quote == 0 && letter == '&' && !is_blank;
            is_blank = false;
            std::string& text = statements.back();
            if (quote == 0 && letter == ';') statements.emplace_back();
            if (quote == 0 && (letter == '&' || letter == ';')) continue;
            if (std::exchange(follows_space, false) && is_word(letter) && !text.empty() &&
                is_word(text.back()))
                text += ' ';
            text += quote != 0 ? letter : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
            if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote)
                quote = quote == 0 ? letter : '\0';
        }
        if (!continues && !is_blank) statements.emplace_back();
    }
    return statements;
}

/// The parts between commas that no bracket encloses.
std::vector<std::string> fortran_list(std::string_view text) {
    std::vector<std::string> parts(text.empty() ? 0 : 1);
    int depth = 0;
    for (const char letter : text) {
        depth += letter == '(' || letter == '[' ? 1 : letter == ')' || letter == ']' ? -1 : 0;
        if (letter == ',' && depth == 0) {
            parts.emplace_back();
        } else {
            parts.back() += letter;
        }
    }
    return parts;
}

/// What the first bracket encloses; empty if there is none.
std::string in_brackets(std::string_view text) {
    const std::size_t open = text.find('(');
    int depth = 0;
    for (std::size_t k = open; k < text.size(); ++k) {
        depth += text[k] == '(' ? 1 : text[k] == ')' ? -1 : 0;
        if (depth == 0) return std::string(text.substr(open + 1, k - open - 1));
    }
    return "";
}

class FortranReader {
public:
    void read(const std::string& statement) {
        if (statement.starts_with("interface") || statement.starts_with("abstract interface"))
            in_interface_ = true;
        if (statement.starts_with("end interface") || statement == "endinterface") in_interface_ = false;
        if (in_interface_) return;
        if (statement.starts_with("end type") || statement == "endtype") {
            members_ = nullptr;
        } else if (statement.starts_with("type,") && statement.find("bind(c)") != std::string::npos) {
            members_ = &outline.structs[statement.substr(statement.rfind(':') + 1)];
        } else if (!read_procedure(statement)) {
            read_declaration(statement);
        }
    }

    SourceOutline outline;

private:
    bool read_procedure(const std::string& statement) {
        const std::size_t at = std::min(statement.find("subroutine "), statement.find("function "));
        if (at == std::string::npos || statement.find("::") != std::string::npos) return false;
        const std::size_t bind = statement.find("bind(c");
        is_in_procedure_ = bind != std::string::npos;
        if (!is_in_procedure_) return true;
        const std::string head = statement.substr(statement.find(' ', at) + 1);
        Signature& signature = outline.functions.emplace_back(Signature{head.substr(0, head.find('('))});
        const std::string binding = in_brackets(statement.substr(bind));
        if (const std::size_t quote = binding.find_first_of("'\""); quote != std::string::npos)
            signature.name = binding.substr(quote + 1, binding.size() - quote - 2);
        for (const std::string& name : fortran_list(in_brackets(head)))
            signature.parameters.push_back({name});
        return true;
    }

    /// "real(kind=c_double)" is "double".
    std::string c_spelling(const std::string& specifier) const {
        const std::string base = specifier.substr(0, specifier.find_first_of("(*"));
        std::string kind =
            specifier.find('*') == base.size() ? specifier.substr(base.size() + 1) : in_brackets(specifier);
        if (kind.starts_with("kind=")) kind.erase(0, 5);
        if (const auto named = kinds_.find(kind); named != kinds_.end()) kind = named->second;
        if (base == "type") return kind == "c_ptr" ? "void" : kind;
        const bool is_double =
            lists_name({"c_double", "c_double_complex", "real64", "kind(1.0d0)", "kind(1d0)", "kind(0.d0)"},
                       kind) ||
            kind == (specifier.starts_with("complex*") ? "16" : "8");
        if (base == "double precision") return "double";
        if (base == "real") return is_double ? "double" : "float";
        if (base == "complex") return is_double ? "double _Complex" : "float _Complex";
        if (base == "logical") return kind == "c_bool" || kind == "1" ? "_Bool" : "int";
        if (base == "character") return "char";
        if (base != "integer") return "";
        if (lists_name({"c_int8_t", "c_signed_char", "int8", "1"}, kind)) return "signed char";
        if (lists_name({"c_int16_t", "c_short", "int16", "2"}, kind)) return "short";
        return lists_name({"c_int64_t", "c_long", "c_long_long", "c_size_t", "c_intptr_t", "int64", "8"},
                          kind)
                   ? "long"
                   : "int";
    }

    void read_declaration(const std::string& statement) {
        std::size_t split = statement.find("::");
        std::size_t names = split + 2;
        if (split == std::string::npos) {
            // Without attributes the colons are optional: "real(8) x", "integer n".
            const std::size_t word = statement.find_first_of("( ", statement.starts_with("double ") ? 7 : 0);
            if (word == std::string::npos) return;
            split = statement[word] == '(' ? word + in_brackets(statement).size() + 2 : word;
            names = std::min(statement.size(), statement[word] == '(' ? split : split + 1);
        }
        const std::vector<std::string> attributes = fortran_list(statement.substr(0, split));
        const std::string type = attributes.empty() ? "" : c_spelling(attributes.front());
        if (type.empty()) return;
        for (const std::string& entity : fortran_list(statement.substr(names))) {
            const std::size_t equals = std::min(entity.find('='), entity.size());
            const std::string name = entity.substr(0, std::min(entity.find('('), equals));
            if (lists_name(attributes, "parameter") && equals < entity.size()) {
                kinds_[name] = outline.macros[name] = entity.substr(equals + 1);
                continue;
            }
            std::string shape = in_brackets(entity.substr(0, equals));
            for (const std::string& attribute : attributes) {
                if (shape.empty() && attribute.starts_with("dimension(")) shape = in_brackets(attribute);
            }
            Declaration declared{.name = name,
                                 .type = type,
                                 .is_const = lists_name(attributes, "intent(in)"),
                                 .stars = type == "void" ? 1U : 0U,
                                 .extents = fortran_list(shape)};
            std::ranges::reverse(declared.extents);
            declared.is_pointer = !lists_name(attributes, "value") || type == "void";
            declared.is_one_by_reference = !lists_name(attributes, "value") && shape.empty();
            add(std::move(declared));
        }
    }

    void add(Declaration declared) {
        if (members_ != nullptr) return members_->push_back(std::move(declared));
        if (!is_in_procedure_) return;
        std::vector<Declaration>& parameters = outline.functions.back().parameters;
        const auto found = std::ranges::find(parameters, declared.name, &Declaration::name);
        if (found != parameters.end() && found->type.empty()) *found = std::move(declared);
    }

    std::map<std::string, std::string> kinds_;
    std::vector<Declaration>* members_ = nullptr;
    bool is_in_procedure_ = false;
    bool in_interface_ = false;
};

}  // namespace

SourceOutline outline_fortran(std::string_view source) {
    FortranReader reader;
    for (const std::string& statement : fortran_statements(source)) reader.read(statement);
    return std::move(reader.outline);
}

}  // namespace tutti::detail
