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

    template <class Archive>
    void serialize(Archive& archive) {
        archive(language, files, generator, options);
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

    template <class Archive>
    void serialize(Archive& archive) {
        archive(function, problem_size, block, grid_div, shared_memory, arguments, repeat, swap);
    }
};

struct Code {
    std::vector<Source> sources;  ///< At most one for each backend, the preferred one first.
    std::vector<Stage> stages;    ///< At least one.
    bool returns_time = false;    ///< Host code that times itself, and returns milliseconds as a double.

    /// Null if there is none for this backend.
    const Source* source_for(Backend backend) const;
    template <class Archive>
    void serialize(Archive& archive) {
        archive(sources, stages, returns_time);
    }
};

}  // namespace tutti::detail
