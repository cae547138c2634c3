#include "job/read_types.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "job/problem.h"
#include "job/sections.h"

namespace tutti::detail {
namespace {

StructMember read_member(const Node& entry) {
    if (!is_identifier(entry.key))
        entry.fail(fmt::format("'{}' is not a name that C allows a member", entry.key));
    const Node& type = entry.is_table() ? entry.at("type") : entry;
    StructMember member{entry.key, {type.text(), type.origin}};
    if (!entry.is_table()) return member;
    entry.allow_only({"type", "size", "align"});
    if (const Node* size = entry.find("size")) {
        std::vector<std::string> axes;
        for (const Expression& axis : size->expressions()) axes.push_back("(" + axis.text + ")");
        if (axes.empty()) size->fail_wanting("a length");
        member.size = {join(axes, " * "), size->origin};
    }
    if (const Node* align = entry.find("align")) {
        member.alignment = align->count(1, 4096);
        if (!std::has_single_bit(member.alignment)) align->fail_wanting("a power of two");
    }
    return member;
}

/// Those that the text may name, at any depth. A template may name any.
void add_reached_structs(const std::string& text, const std::vector<StructType>& structs,
                         std::vector<StructType>& reached) {
    for (const StructType& declared : structs) {
        const bool may_name = text.starts_with(declared.name) || text.starts_with('{') ||
                              declared.name.starts_with(text.substr(0, text.find('{')));
        if (!may_name || std::ranges::count(reached, declared.name, &StructType::name) > 0) continue;
        reached.push_back(declared);
        for (const StructMember& member : declared.members)
            add_reached_structs(member.type.text, structs, reached);
    }
}

/// Every configuration needs a type, unless a restriction may rule it out.
void check_every_type(const Job& job, const Argument& argument) {
    const std::vector<std::string> names = names_in_type(argument);
    for (const Expression& restriction : job.restrictions) {
        const std::vector<std::string> restricted = names_in(restriction);
        if (std::ranges::find_first_of(restricted, names) != restricted.end()) return;
    }
    Scope scope = first_scope(job);
    for (const NamedValues& changes : sample_scopes(job, names).changes)
        item_type(argument, scope.add(changes));
}

class FormulaReader {
public:
    explicit FormulaReader(const ItemType& type) : type_(type) {}

    void read(const Node& node, const std::string& path) {
        if (node.is_table()) {
            for (const Node& entry : node.entries())
                read(entry, path.empty() ? entry.key : path + "." + entry.key);
        } else if (node.is_list()) {
            std::size_t count = 0;
            read_elements(node, path, count);
            const Field* field = type_.find(path);
            if (field != nullptr && count != field->count) {
                node.fail(
                    fmt::format("'{}' has {} elements, but the type has {}", node.key, count, field->count));
            }
        } else {
            formulas.push_back(formula(node, path));
        }
    }

    std::vector<Contents> formulas;

private:
    /// Lists in lists count on, as the rows of a C array do.
    void read_elements(const Node& list, const std::string& path, std::size_t& count) {
        const Field* field = type_.find(path);
        for (const Node& element : list.children) {
            if (element.is_list()) {
                read_elements(element, path, count);
            } else if (field == nullptr || count < field->count) {
                read(element, fmt::format("{}[{}]", path, count++));
            } else {
                ++count;
            }
        }
    }

    Contents formula(const Node& node, const std::string& path) const {
        Contents contents{.text = node.expression(), .member = path};
        const auto gives_a_field = [&](Contents::Kind kind) {
            contents.kind = kind;
            return std::ranges::any_of(
                type_.fields, [&](const Field& field) { return part_given_by(contents, field).has_value(); });
        };
        if (contents.text.text == "random") {
            contents.text.text.clear();
            if (gives_a_field(Contents::Kind::random)) return contents;
            if (gives_a_field(Contents::Kind::address))
                node.fail("a pointer cannot be random: name an array");
        } else if (gives_a_field(Contents::Kind::expression) || gives_a_field(Contents::Kind::address)) {
            return contents;
        }
        std::vector<std::string> paths;
        for (const Field& field : type_.fields) {
            if (type_.is_struct()) paths.push_back(field.path);
            if (field.is_complex && !type_.is_struct()) paths = {"real", "imag"};
        }
        node.fail(fmt::format("{} has no field '{}'{}", type_.name, path, suggest(path, paths)));
    }

    const ItemType& type_;
};

}  // namespace

std::vector<StructType> read_structs(const Node& root) {
    const Node* table = root.find("types");
    if (table == nullptr) return {};
    std::vector<StructType> structs;
    std::size_t members = 0;
    for (const Node& entry : table->entries()) {
        if (!is_identifier(entry.key) || parse_plain_type(entry.key) || entry.key == "void")
            entry.fail(fmt::format("'{}' cannot be the name of a struct", entry.key));
        if (entry.entries().empty()) entry.fail(fmt::format("'{}' has no members", entry.key));
        members += entry.entries().size();
        if (members > max_job_entries)
            entry.fail(fmt::format("the structs have more than the limit of {} members", max_job_entries));
        StructType& declared = structs.emplace_back(StructType{entry.key});
        for (const Node& member : entry.entries()) declared.members.push_back(read_member(member));
    }
    return structs;
}

ItemType read_type(const Node& node, const std::vector<StructType>& structs, const Job& job,
                   Argument& argument) {
    if (const auto plain = parse_plain_type(node.text())) {
        std::tie(argument.type, argument.lanes) = *plain;
        return item_type(argument, {});
    }
    argument.type = ElementType::uint8;
    argument.type_text = {node.text(), node.origin};
    add_reached_structs(node.text(), structs, argument.structs);
    check_every_type(job, argument);
    return first_item_type(job, argument);
}

Contents read_formulas(const Node& node, const ItemType& type) {
    FormulaReader reader(type);
    reader.read(node, "");
    if (node.kind == Node::Kind::scalar) return reader.formulas.front();
    if (reader.formulas.empty()) node.fail(fmt::format("'{}' is empty", node.key));
    return {.kind = Contents::Kind::fields, .text = {"", node.origin}, .fields = std::move(reader.formulas)};
}

}  // namespace tutti::detail
