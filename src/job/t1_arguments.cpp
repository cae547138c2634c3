#include <fmt/core.h>

#include <algorithm>

#include "job/c_types.h"
#include "job/sections.h"
#include "job/t1_reader.h"

namespace tutti::detail {
namespace {

enum class T1Fill : std::uint8_t { constant, random, generator, binary_raw, uninitialized };

T1Fill t1_fill_of(const Node& type) {
    return static_cast<T1Fill>(
        T1Reader::choice(type, {"Constant", "Random", "Generator", "BinaryRaw", "Uninitialized"}));
}

bool has_floating_type(const Node& argument) {
    return argument.at("type").text().find("float") != std::string::npos;
}

/// Writes the elements' source under `key`, or under `file_key` if it is a file.
void translate_contents(T1Reader& reader, const Node& table, T1Fill fill, const std::string& key,
                        const std::string& file_key, Node& argument) {
    if (fill == T1Fill::binary_raw) {
        const Node& file = reader.at(table, {"DataSource"});
        argument.add(file_key, reader.path(file), file.origin);
        return;
    }
    const Node& source = reader.at(table, {fill == T1Fill::constant ? "FillValue" : "DataSource"});
    argument.add(key, reader.expression(source), source.origin);
}

void translate_random_fill(T1Reader& reader, const Node& table, Node& argument) {
    argument.add("fill", std::string("random"), table.origin);
    const Node* limit = reader.find(table, {"FillValue"});
    if (limit == nullptr) return;
    const double most = evaluate_number(limit->expression(), {});
    const double scale = has_floating_type(argument) ? most : most / 100;
    if (scale <= 0) reader.leave(*limit);
    if (scale > 0 && scale != 1) argument.add("random_scale", scale, limit->origin);
}

void translate_fill(T1Reader& reader, const Node& table, Node& argument) {
    const Node* type = reader.find(table, {"FillType"});
    if (type == nullptr && reader.find(table, {"FillValue"}) == nullptr) return;
    const T1Fill fill = type != nullptr ? t1_fill_of(*type) : T1Fill::constant;
    if (fill == T1Fill::random) {
        translate_random_fill(reader, table, argument);
    } else if (fill != T1Fill::uninitialized) {
        translate_contents(reader, table, fill, "fill", "file", argument);
    }
}

/// T1 fills its write-only arrays, and kernels may leave parts of them alone: so none is poisoned.
bool is_written(T1Reader& reader, const Node& table, bool by_default) {
    const Node* output = reader.find(table, {"Output"});
    const Node* access = reader.find(table, {"AccessType"});
    if (output != nullptr && to_number(output->scalar()) != 0) return true;
    return access != nullptr ? T1Reader::choice(*access, {"ReadOnly", "WriteOnly", "ReadWrite"}) != 0
                             : by_default;
}

void translate_vector(T1Reader& reader, const Node& table, const KernelMemory& takes, Node& argument) {
    const Node* memory = reader.find(table, {"MemType"});
    const bool is_constant = memory != nullptr && lower_case(memory->text()) == "constant";
    if (memory != nullptr && !is_constant) reader.leave(*memory);
    if (is_written(reader, table, !is_constant))
        argument.add("access", std::string("read_write"), table.origin);
    // Kernel Tuner passes such an array and also copies it to the symbol.
    if (is_constant && takes.has_symbols)
        argument.add("symbol", reader.at(table, {"Name"}).text(), memory->origin);
    if (is_constant && !takes.has_symbols) argument.add("memory", std::string("constant"), memory->origin);
    translate_fill(reader, table, argument);
}

void translate_storage(T1Reader& reader, const Node& table, const KernelMemory& takes, Node& argument) {
    const Node& memory = reader.at(table, {"MemoryType"});
    T1Reader::choice(memory, {"Scalar", "Vector", "Local", "Symbol"});
    const std::string kind = lower_case(memory.text());
    if (kind != "vector") reader.find(table, {"AccessType"});
    if (kind == "scalar") {
        const Node* fill = reader.find(table, {"FillType"});
        if (fill != nullptr && t1_fill_of(*fill) != T1Fill::constant) reader.leave(*fill);
        const Node& value = reader.at(table, {"FillValue", "Value"});
        argument.add("value", reader.expression(value), value.origin);
        return;
    }
    const Node* size =
        kind == "symbol" ? reader.find(table, {"Size"}) : &reader.at(table, {"Size", "Length"});
    argument.add("size", size != nullptr ? reader.expression(*size) : Value(std::int64_t{1}),
                 (size != nullptr ? *size : table).origin);
    if (kind == "vector") {
        translate_vector(reader, table, takes, argument);
        return;
    }
    argument.add("memory", std::string(kind == "local" ? "local" : "constant"), memory.origin);
    if (kind == "symbol") translate_fill(reader, table, argument);
}

void translate_type(T1Reader& reader, const Node& table, Node& argument) {
    const Node& type = reader.at(table, {"Type"});
    const auto name = job_type_of(type.text(), true);
    if (!name)
        type.fail(fmt::format("the type '{}' is not supported: use a number type, or a vector of one",
                              type.text()));
    argument.add("type", *name, type.origin);
}

void translate_tolerance(T1Reader& reader, const Node& reference, Node& argument) {
    // KTT compares integers exactly, as tutti does.
    if (!has_floating_type(argument)) return;
    const Node* threshold = reader.find(reference, {"ValidationThreshold"});
    if (threshold == nullptr) return;
    const Node* method = reader.find(reference, {"ValidationMethod"});
    const std::size_t kind =
        method == nullptr ? 0
                          : T1Reader::choice(*method, {"SideBySideComparison", "SideBySideRelativeComparison",
                                                       "AbsoluteDifference"});
    if (kind == 2)
        reader.warn_at(*method, "the threshold is applied to each element's difference, not to their sum");
    argument.add("rtol", kind == 1 ? threshold->amount() : 0.0, threshold->origin);
    argument.add("atol", kind == 1 ? 0.0 : threshold->amount(), threshold->origin);
}

void translate_reference(T1Reader& reader, const Node& reference, const std::vector<std::string>& names,
                         Node& arguments) {
    reader.find(reference, {"Name"});
    const Node& target = reader.at(reference, {"TargetName"});
    const auto found = std::ranges::find(names, target.text());
    if (found == names.end())
        target.fail(fmt::format("unknown argument '{}'{}", target.text(), suggest(target.text(), names)));
    Node& argument = arguments.children[found - names.begin()];
    if (argument.find("access") == nullptr) target.fail(fmt::format("'{}' is not an output", target.text()));
    if (argument.find("expect") != nullptr || argument.find("expect_file") != nullptr) {
        target.fail(fmt::format("'{}' already has a reference", target.text()));
    }
    const Node& type = reader.at(reference, {"FillType"});
    T1Reader::choice(type, {"Constant", "Generator", "BinaryRaw"});
    translate_contents(reader, reference, t1_fill_of(type), "expect", "expect_file", argument);
    translate_tolerance(reader, reference, argument);
}

}  // namespace

void translate_arguments(T1Reader& reader, const Node& specification, const KernelMemory& takes,
                         Node& arguments) {
    std::vector<std::string> names;
    if (const Node* tables = reader.find(specification, {"Arguments"})) {
        for (const Node* table : tables->elements()) {
            const Node* name = reader.find(*table, {"Name"});
            const std::string numbered = fmt::format("argument_{}", names.size() + 1);
            names.push_back(name != nullptr ? name->text() : numbered);
            Node& argument = arguments.add(Node::Kind::table, "", table->origin);
            argument.add("name", is_identifier(names.back()) ? names.back() : numbered, table->origin);
            translate_type(reader, *table, argument);
            translate_storage(reader, *table, takes, argument);
        }
    }
    if (const Node* references = reader.find(specification, {"ReferenceArguments"})) {
        for (const Node* reference : references->elements())
            translate_reference(reader, *reference, names, arguments);
    }
}

}  // namespace tutti::detail
