#pragma once

#include "compute/writing/c_text.h"

namespace tutti::detail::compute {

/// How a fold joins two values of a C type.
struct Combiner {
    std::string fold;  ///< "sum", "prod", "min" or "max".
    std::string type;

    bool is_real() const { return type == "float" || type == "double"; }
    bool is_wide() const { return type == "int64" || type == "double"; }
    std::string of(const std::string& a, const std::string& b) const;
    std::string identity() const;
};

/// The threads of a block that share a row: `count` of them, `stride` apart.
struct Lanes {
    std::int64_t count = 1;
    std::int64_t stride = 1;
};

/// The functions that kernels call. Each is written when it is first asked for, and the answer is its name.
class DeviceFunctions {
public:
    explicit DeviceFunctions(CNames& names) : names_(names) {}

    /// (registers, address) and (address, registers), for an aligned address.
    std::string vector_load(ElementType type, std::int64_t width);
    std::string vector_store(ElementType type, std::int64_t width);
    /// Between a float and the bits of a 16-bit one.
    std::string widening(ElementType type);
    std::string narrowing(ElementType type);
    /// Python's // and %.
    std::string floor_division(const std::string& type);
    std::string remainder(const std::string& type);
    std::string fixed_power(const std::string& type, std::int64_t exponent);
    std::string integer_power();

    /// (value, room): gives every lane the fold of all their values. The whole block must call it, with
    /// shared room for a value of each thread.
    std::string fold_across(const Combiner& combiner, Lanes lanes);
    /// (value, room, &before): the same, and the fold of the lanes before this one.
    std::string scan_across(const Combiner& combiner, Lanes lanes);
    /// (total, tile, states, room, int room): publishes this tile's total, and gives that of all before it.
    std::string look_back(const Combiner& combiner, std::int64_t threads);
    /// (address, value)
    std::string atomic(const Combiner& combiner, bool is_shared);

    const std::string& text() const { return text_; }

private:
    using Words = std::map<std::string, std::string>;
    std::string define(const std::string& wanted, const char* pattern, Words words);
    std::string vector_type(ElementType type, std::int64_t width);
    std::string across(const Combiner& combiner, Lanes lanes, bool scans);

    CNames& names_;
    Words defined_;
    std::string text_;
};

}  // namespace tutti::detail::compute
