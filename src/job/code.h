#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/device_info.h"
#include "expr/expression.h"

namespace tutti::detail {

/// One backend's version of some code. Paths are keys of Job::files.
struct Source {
    Language language;
    std::vector<std::string> files;      ///< Compiled together, in this order. Empty with a generator.
    std::vector<std::string> generator;  ///< A command that prints the source for a configuration.
    std::vector<Expression> options;     ///< With `{expression}` parts; one that comes out empty is dropped.
    /// One of LanguageTraits::compilers; empty for the usual one. The kernel's also builds a reference
    /// kernel.
    std::string compiler;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(language, files, generator, options, compiler);
    }
};

/// An array that a stage takes as a descriptor for the tensor memory accelerator. Axes are outermost first.
struct TensorMap {
    std::uint32_t slot = 0;           ///< The position in Stage::arguments that it takes over.
    std::vector<Expression> size;     ///< The array's own, unless the job gives another view.
    std::vector<Expression> strides;  ///< In elements, for all axes but the last. None for a dense view.
    std::vector<Expression> box;
    std::vector<Expression> steps;  ///< None if the box takes every element.
    Expression swizzle;             ///< These are in bytes, and may be empty.
    Expression l2_promotion;
    bool pads_with_nan = false;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(slot, size, strides, box, steps, swizzle, l2_promotion, pads_with_nan);
    }
};

/// One launch, or a repeated one. Its expressions, and its scalars' values, also see `step`: 0, 1, ...
struct Stage {
    Expression function;                   ///< With `{expression}` parts.
    std::vector<Expression> problem_size;  ///< 1 to 3 axes; none for host code.
    std::vector<Expression> block;         ///< Always 3 axes, with defaults filled in; none for host code.
    std::vector<Expression> grid_div;      ///< As many as problem_size, with defaults filled in.
    Expression shared_memory;              ///< Bytes of dynamic shared memory; may be empty.
    std::vector<std::uint32_t> arguments;  ///< Positions in Job::arguments; all of them by default.
    Expression repeat;                     ///< Empty means once.
    std::vector<std::uint32_t> swap;       ///< None, or two buffers that trade names after each step.
    bool cooperative = false;              ///< Even if the compiler does not see that it must be.
    std::vector<Expression> cluster;       ///< Blocks along up to 3 axes; may be empty.
    Expression carveout;                   ///< The percentage of L1 for shared memory; may be empty.
    std::vector<TensorMap> tensor_maps;

    /// All that its launches depend on, but for `function` and `repeat`.
    std::vector<Expression> launch_expressions() const;
    template <class Archive>
    void serialize(Archive& archive) {
        archive(function, problem_size, block, grid_div, shared_memory, arguments, repeat, swap, cooperative,
                cluster, carveout, tensor_maps);
    }
};

struct Code {
    std::vector<Source> sources;  ///< At most one for each backend, the preferred one first.
    std::vector<Stage> stages;    ///< At least one.
    bool returns_time = false;    ///< Host code that times itself, and returns milliseconds as a double.

    /// Null if there is none for this backend.
    const Source* source_for(Backend backend) const;
    /// Source::compiler; empty if there is no source in this language.
    std::string compiler_for(Language language) const {
        for (const Source& source : sources) {
            if (source.language == language) return source.compiler;
        }
        return "";
    }
    template <class Archive>
    void serialize(Archive& archive) {
        archive(sources, stages, returns_time);
    }
};

}  // namespace tutti::detail
