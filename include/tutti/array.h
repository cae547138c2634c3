#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tutti/error.h"

namespace tutti {

/// An array that owns its elements, in C order.
struct Array {
    std::string type;                  ///< As in a job file: "float32", "int8", "bfloat16".
    std::vector<std::uint64_t> shape;  ///< Outermost axis first.
    std::string bytes;

    /// A copy of a vector, array or span of numbers. It has one axis unless `axes` says otherwise.
    template <class Numbers>
    static Array of(const Numbers& numbers, std::vector<std::uint64_t> axes = {}) {
        using Number = std::remove_cvref_t<decltype(*std::data(numbers))>;
        if (axes.empty()) axes.push_back(std::size(numbers));
        const auto* first = reinterpret_cast<const char*>(std::data(numbers));
        return {type_name<Number>(), std::move(axes), {first, first + std::size(numbers) * sizeof(Number)}};
    }

    /// A copy of the elements. Throws InputError if they are of another type.
    template <class Number>
    std::vector<Number> as() const {
        if (type != type_name<Number>())
            throw InputError("the array holds " + type + ", not " + type_name<Number>());
        std::vector<Number> numbers(bytes.size() / sizeof(Number));
        if (!numbers.empty()) std::memcpy(numbers.data(), bytes.data(), numbers.size() * sizeof(Number));
        return numbers;
    }

private:
    template <class Number>
    static std::string type_name() {
        static_assert(std::is_arithmetic_v<Number> && !std::is_same_v<Number, bool> && sizeof(Number) <= 8,
                      "for other elements, fill in Array's members");
        const std::string bits = std::to_string(8 * sizeof(Number));
        if (std::is_floating_point_v<Number>) return "float" + bits;
        return (std::is_signed_v<Number> ? "int" : "uint") + bits;
    }
};

}  // namespace tutti
