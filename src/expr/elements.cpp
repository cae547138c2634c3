#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "expr/batch.h"
#include "expr/expression.h"
#include "expr/interpreter.h"

namespace tutti::detail {
namespace {

/// An element may also pass over the arrays in scope, as the sum of one does.
std::uint64_t operations_with_arrays(const Scope& scope) {
    constexpr std::uint64_t per_item = 64;
    std::uint64_t operations = expr::max_operations;
    for (const auto& entry : scope.arrays) operations += per_item * entry.second.size;
    return operations;
}

void store_column(const expr::Column& column, std::size_t count, ElementType type, void* array,
                  std::size_t first) {
    const bool integers = column.type == expr::Column::Type::integer;
    if (type == ElementType::float32) {
        std::array<float, expr::max_lanes> floats{};
        for (std::size_t k = 0; k < count; ++k) {
            floats[k] =
                static_cast<float>(integers ? static_cast<double>(column.integers[k]) : column.reals[k]);
        }
        std::memcpy(static_cast<char*>(array) + first * sizeof(float), floats.data(), count * sizeof(float));
    } else if (integers) {
        for (std::size_t k = 0; k < count; ++k) store_integer(type, array, first + k, column.integers[k]);
    } else {
        for (std::size_t k = 0; k < count; ++k) store_number(type, array, first + k, column.reals[k]);
    }
}

void store_datum(const expr::Datum& value, ElementType type, void* array, std::size_t index) {
    if (value.is_integer() && !is_floating(type)) {
        store_integer(type, array, index, static_cast<std::int64_t>(value.integer));
    } else {
        store_number(type, array, index, expr::to_real(value));
    }
}

/// Copies the first element over the rest.
void repeat_first(ElementType type, void* array, std::size_t size) {
    const std::size_t total = size * size_of(type);
    for (std::size_t done = size_of(type); done < total; done *= 2) {
        std::memcpy(static_cast<char*>(array) + done, array, std::min(done, total - done));
    }
}

expr::Formula element_formula(const Expression& expression, const Scope& scope) {
    try {
        expr::Formula formula = expr::bind_names(expr::parse(expression.text), scope, {"i"});
        expr::fold_constants(formula, operations_with_arrays(scope));
        return formula;
    } catch (const expr::Fault& fault) {
        expr::report(expression, fault);
    }
}

}  // namespace

void evaluate_elements(const Expression& expression, const Scope& scope, ElementType type, void* array,
                       std::size_t size) {
    const expr::Formula formula = element_formula(expression, scope);
    if (size == 0) return;
    const std::uint64_t operations =
        std::min(operations_with_arrays(scope), expr::max_array_operations / size);
    expr::Interpreter interpreter{std::vector<expr::Datum>(formula.slot_count)};
    const auto interpret = [&](std::size_t i) {
        interpreter.slots[0] = expr::from_integer(i);
        interpreter.budget = {operations};
        try {
            store_datum(interpreter.value_of(formula.root), type, array, i);
        } catch (const expr::Fault& fault) {
            expr::report(expression, fault, fmt::format("i={}", i));
        }
    };
    // The last element is often the one that is out of range or over budget, so a fault shows at once.
    interpret(0);
    if (!formula.root.varies) return repeat_first(type, array, size);
    interpret(size - 1);

    expr::Batch batch(formula);
    expr::Column& index = batch.slots[0];
    index.type = expr::Column::Type::integer;
    for (std::size_t first = 1; first + 1 < size; first += expr::max_lanes) {
        const std::size_t count = std::min(expr::max_lanes, size - 1 - first);
        std::iota(index.integers.begin(), index.integers.end(), static_cast<std::int64_t>(first));
        batch.run(count, operations);
        store_column(batch.result, count, type, array, first);
        for (std::size_t k = 0; k < count; ++k) {
            if (batch.failed[k]) interpret(first + k);
        }
    }
}

}  // namespace tutti::detail
