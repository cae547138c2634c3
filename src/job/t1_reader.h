#pragma once

#include <initializer_list>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "backends/traits.h"
#include "job/document.h"

namespace tutti::detail {

/// Reads T1 fields in any case of letters and under each dialect's name, and remembers which were used.
class T1Reader {
public:
    using Names = std::initializer_list<std::string_view>;

    const Node* find(const Node& table, Names names);
    const Node& at(const Node& table, Names names);
    /// The text's position in `names`, in any case of letters.
    static std::size_t choice(const Node& node, const std::vector<std::string>& names);
    /// Takes back a `find`, so that the field is reported as not used.
    void leave(const Node& node) { used_.erase(&node); }
    void warn_at(const Node& node, std::string_view message);
    void warn_of_unused_fields(const Node& root);

    /// The path in a field, for the translation.
    std::string path(const Node& node) const;
    /// Spells out `ProblemSize[k]`, and `max(p)` and `min(p)` over a parameter's values.
    Value expression(const Node& node) const;
    /// Whether the configuration passes every condition.
    bool is_valid(const NamedValues& configuration) const;

    std::string folder;
    std::string new_folder;
    std::vector<Parameter> parameters;
    std::vector<Expression> conditions;
    NamedValues constants;
    std::vector<std::string> problem_size;
    std::vector<std::string> warnings;

private:
    void list_unused(const Node& node, const std::string& name, std::vector<std::string>& unused) const;
    std::size_t spell_out(std::string_view name, std::string_view rest, std::string& text) const;

    std::set<const Node*> used_;
};

/// The parts of a translation. Each fills the table or list that it is given.
void translate_grid(T1Reader& reader, const Node& specification, const T1Dialect& dialect, Node& kernel);
void translate_arguments(T1Reader& reader, const Node& specification, const KernelMemory& takes,
                         Node& arguments);
void translate_search(T1Reader& reader, const Node& root, Node& search);

std::string lower_case(std::string_view text);

}  // namespace tutti::detail
