#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/element_type.h"
#include "core/error.h"
#include "core/value.h"

namespace tutti::detail {

/// A Python expression as the user wrote it. Every fault in one is an InputError that names its origin.
struct Expression {
    std::string text;
    Origin origin;

    bool empty() const { return text.empty(); }
    template <class Archive>
    void serialize(Archive& archive) {
        archive(text, origin);
    }
};

/// An array that expressions can index. It does not own its elements.
struct ArrayView {
    ElementType type = ElementType::float32;
    const void* data = nullptr;
    std::size_t size = 0;
};

/// The names that an expression can use. A dotted name, such as device.warp_size, is one name.
struct Scope {
    std::map<std::string, Value, std::less<>> values;
    std::map<std::string, ArrayView, std::less<>> arrays;

    Scope& add(const NamedValues& named, const std::string& prefix = "") {
        for (const auto& [name, value] : named) values[prefix + name] = value;
        return *this;
    }
};

Value evaluate(const Expression& expression, const Scope& scope);
/// Accepts a float with no fraction, such as the result of `1024 / 4`.
std::int64_t evaluate_integer(const Expression& expression, const Scope& scope);
double evaluate_number(const Expression& expression, const Scope& scope);
bool evaluate_truth(const Expression& expression, const Scope& scope);
/// A list, tuple or range gives its elements; any other value gives a list of one.
std::vector<Value> evaluate_list(const Expression& expression, const Scope& scope);
/// Stores the expression's value for each `i` in [0, size). Fast enough for 10^8 elements.
void evaluate_elements(const Expression& expression, const Scope& scope, ElementType type, void* array,
                       std::size_t size);

/// The names it takes from its scope, each once. Also checks the syntax.
std::vector<std::string> names_in(const Expression& expression);
/// Refuses a name that is not in `known`, and suggests the nearest.
void check_names(const Expression& expression, const std::vector<std::string>& known);

/// Replaces each `{expression}` in the text by its value; `{{` and `}}` are plain braces.
std::string interpolate(const Expression& text, const Scope& scope);
/// The expressions that `interpolate` would evaluate.
std::vector<Expression> interpolated_parts(const Expression& text);

}  // namespace tutti::detail
