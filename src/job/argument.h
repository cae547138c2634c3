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
    enum class Kind : std::uint8_t {
        none,
        random,
        expression,
        npy_file,  ///< Or a member of a .npz file.
        raw_file,
        address,  ///< An expression in which an array's name stands for a pointer to it.
        fields,
    };
    Kind kind = Kind::none;   ///< As a fill, none means zeros.
    Expression text;          ///< The expression in `i`, or the file's key in Job::files.
    double random_scale = 1;  ///< Floats are uniform in [0, scale); integers in [0, 100 * scale).
    std::string member;  ///< Of a .npz file; or, in `fields`, what this fills: "gain", "at.x", "shift[1]".
    std::vector<Contents> fields;

    bool is_file() const { return kind == Kind::npy_file || kind == Kind::raw_file; }
    template <class Archive>
    void serialize(Archive& archive) {
        archive(kind, text, random_scale, member, fields);
    }
};

struct StructMember {
    std::string name;
    Expression type;              ///< With `{expression}` parts.
    Expression size;              ///< Empty unless it is an array.
    std::uint32_t alignment = 0;  ///< 0 for its type's own.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(name, type, size, alignment);
    }
};

struct StructType {
    std::string name;
    std::vector<StructMember> members;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(name, members);
    }
};

/// A part of one axis, as in Python. An empty end is that of the axis.
struct Slice {
    Expression start;
    Expression stop;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(start, stop);
    }
};

struct Argument {
    std::string name;
    Origin origin;
    ElementType type = ElementType::float32;  ///< With `lanes`, only for a plain type: see item_type.h.
    std::uint32_t lanes = 1;        ///< 4 for float32x4. Sizes count vectors; `i` counts their elements.
    std::vector<Expression> shape;  ///< `size`, outermost axis first. None for a scalar.
    std::vector<Expression> value;  ///< A scalar's, for all lanes or for each. A struct's is in `fill`.
    Access access = Access::read;
    Memory memory = Memory::global;
    std::string symbol;  ///< The __constant__ variable that gets a copy, if any.
    bool linear_filter = false;
    bool zero_border = false;  ///< A texture reads 0 outside its edges instead of the nearest element.
    Contents fill;
    Contents expect;
    std::optional<double> rtol;  ///< These override [verify].
    std::optional<double> atol;
    Expression
        type_text;  ///< A struct, a pointer, or a type with `{expression}` parts. Empty if it is plain.
    std::vector<StructType> structs;           ///< What `type_text` can name.
    std::vector<Slice> compared;               ///< One for each axis, or none for the whole array.
    std::vector<std::string> compared_fields;  ///< None means all.
    bool is_passed = true;                     ///< Whether a stage takes it by default.
    bool is_reinterpreted = false;             ///< The code may take it as another type.
    bool is_pointed_at = false;                ///< By a pointer in another argument.

    bool has_plain_type() const { return type_text.empty(); }
    bool is_scalar() const { return shape.empty(); }
    bool is_output() const { return access == Access::write || access == Access::read_write; }
    template <class Archive>
    void serialize(Archive& archive) {
        archive(name, origin, type, lanes, shape, value, access, memory, symbol, linear_filter, zero_border,
                fill, expect, rtol, atol, type_text, structs, compared, compared_fields, is_passed,
                is_reinterpreted, is_pointed_at);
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
    bool reference_follows_trial = false;  ///< It is built and run with each trial's parameters instead.
    bool is_enabled = true;                ///< If not, no buffer is looked at: see turn_off_verification.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(against, reference, verifier, rtol, atol, on_device, sanitize, extra_sizes,
                reference_follows_trial, is_enabled);
    }
};

/// Those of its formulas, in fields too.
std::vector<Expression> expressions_in(const Contents& contents);

struct Job;
/// Drops all that outputs would be compared with. Call it before the job's files are read.
void turn_off_verification(Job& job);

}  // namespace tutti::detail
