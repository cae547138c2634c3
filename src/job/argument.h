#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/element_type.h"
#include "expr/expression.h"
#include "job/code.h"

namespace tutti::detail {

/// `scratch` is for a pipeline's intermediate values: guarded and restored, but not compared.
enum class Access : std::uint8_t { read, write, read_write, scratch };

enum class Memory : std::uint8_t {
    global,
    constant,  ///< Copied to `symbol`, or passed as a pointer: see KernelMemory.
    local,     ///< Added to the dynamic shared memory, or passed as a pointer.
    texture,   ///< A texture object of 1 or 2 dimensions.
};

/// Where an array's elements come from.
struct Contents {
    enum class Kind : std::uint8_t { none, random, expression, npy_file, raw_file };
    Kind kind = Kind::none;   ///< As a fill, none means zeros.
    Expression text;          ///< The expression in `i`, or the file's key in Job::files.
    double random_scale = 1;  ///< Floats are uniform in [0, scale); integers in [0, 100 * scale).

    template <class Archive>
    void serialize(Archive& archive) {
        archive(kind, text, random_scale);
    }
};

struct Argument {
    std::string name;
    Origin origin;
    ElementType type = ElementType::float32;
    std::uint32_t lanes = 1;        ///< 4 for float32x4. Sizes count vectors; `i` counts their elements.
    std::vector<Expression> shape;  ///< `size`, outermost axis first. None for a scalar.
    std::vector<Expression> value;  ///< A scalar's, one for each lane.
    Access access = Access::read;
    Memory memory = Memory::global;
    std::string symbol;  ///< The __constant__ variable that gets a copy, if any.
    bool linear_filter = false;
    bool zero_border = false;  ///< A texture reads 0 outside its edges instead of the nearest element.
    Contents fill;
    Contents expect;
    std::optional<double> rtol;  ///< These override [verify].
    std::optional<double> atol;

    bool is_scalar() const { return shape.empty(); }
    bool is_output() const { return access == Access::write || access == Access::read_write; }
    template <class Archive>
    void serialize(Archive& archive) {
        archive(name, origin, type, lanes, shape, value, access, memory, symbol, linear_filter, zero_border,
                fill, expect, rtol, atol);
    }
};

struct Verification {
    /// What outputs without an `expect` are compared with. `baseline` only if there are such outputs.
    enum class Against : std::uint8_t { nothing, baseline, reference };
    Against against = Against::nothing;
    std::optional<Code> reference;  ///< Takes the job's arguments; a kernel sees the baseline's parameters.
    std::optional<Code>
        verifier;  ///< A host function of the job's arguments that returns 0 if they are right.
    std::optional<double> rtol;
    std::optional<double> atol;
    std::optional<bool> on_device;  ///< By default on GPUs with room for the copies.
    bool sanitize = false;          ///< The winner must also pass the backend's memory and race checkers.
    std::vector<NamedValues> extra_sizes;  ///< Other values of constants, on which finalists must be right.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(against, reference, verifier, rtol, atol, on_device, sanitize, extra_sizes);
    }
};

}  // namespace tutti::detail
