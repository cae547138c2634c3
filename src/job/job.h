#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/traits.h"
#include "core/device_info.h"
#include "core/element_type.h"
#include "core/measurement.h"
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

struct MeasureSettings {
    double compile_timeout = 120;  ///< All in seconds.
    double run_timeout = 30;       ///< For one launch.
    double reference_timeout = 600;
    double lease_timeout = 60;  ///< A worker silent for this long loses its work.
    double drift_interval = 30;
    std::uint32_t samples = 0;  ///< 0 samples adaptively.
    std::uint32_t max_samples = 32;
    double precision = 0.01;  ///< Adaptive sampling ends when the interval's half-width is this fraction.
    bool cold_cache = false;
    std::uint32_t finalists = 8;  ///< 0 leaves out the final.
    bool energy = false;          ///< Also set by a metric or objective that names energy_j or power_w.
    double energy_seconds = 1;
    bool error = false;  ///< Also set by a metric or objective that names it.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(compile_timeout, run_timeout, reference_timeout, lease_timeout, drift_interval, samples,
                max_samples, precision, cold_cache, finalists, energy, energy_seconds, error);
    }
};

/// Budgets hold for each campaign, and the first one reached ends its search.
struct SearchSettings {
    std::string strategy = "auto";
    NamedValues options;
    std::vector<std::string> command;  ///< The program behind the `external` strategy.
    Origin origin;
    std::uint64_t seed = 1;
    std::optional<std::uint64_t> max_evaluations;
    std::optional<double> fraction;
    std::optional<double> time_limit;                ///< Seconds, for the whole job.
    std::optional<std::uint64_t> stagnation;         ///< Evaluations without a better result.
    std::vector<NamedValues> start;                  ///< Tried first. Each names every parameter.
    std::vector<std::string> priors;                 ///< Paths that open from the current folder.
    std::vector<Objective> objectives{Objective{}};  ///< The first one picks the winner.
    std::vector<Status> retry;                       ///< Stored rows with these are measured again.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(strategy, options, command, origin, seed, max_evaluations, fraction, time_limit, stagnation,
                start, priors, objectives, retry);
    }
};

/// Parameters and techniques that tutti supplies for a kernel written without any.
struct Restructuring {
    bool block = false;
    bool merge = false;
    bool unroll = false;
    bool registers = false;
    Origin origin;

    bool any() const { return block || merge || unroll || registers; }
    template <class Archive>
    void serialize(Archive& archive) {
        archive(block, merge, unroll, registers, origin);
    }
};

/// How a parameter reaches the source.
enum class Passing : std::uint8_t { macro, constant, none };

/// A checked job, plain enough to send to every rank.
struct Job {
    std::string path;    ///< As the user gave it.
    std::string folder;  ///< Absolute.
    std::string text;
    /// Sources, headers and data by normalised path, relative to `folder` unless absolute. See bundle_files.
    std::map<std::string, std::string> files;

    Code kernel;
    std::vector<std::string> include_paths;
    std::vector<std::string> needs;  ///< Device attributes that must be true, such as float64.
    Restructuring restructure;
    bool kernel_tuner_macros = false;  ///< The source also gets the macros that Kernel Tuner defines.

    std::vector<Parameter> constants;           ///< Each combination of their values is one problem.
    std::vector<std::string> listed_constants;  ///< Those written as lists.
    std::vector<Parameter> parameters;
    std::vector<Passing> passing;  ///< One for each parameter.
    std::vector<Expression> restrictions;
    NamedValues baseline;  ///< Empty, or a value for every parameter.
    Origin baseline_origin;

    std::vector<Argument> arguments;
    Verification verify;
    MeasureSettings measure;
    SearchSettings search;
    std::vector<std::pair<std::string, Expression>> metrics;  ///< A metric can use those before it.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(path, folder, text, files, kernel, include_paths, needs, restructure, kernel_tuner_macros,
                constants, listed_constants, parameters, passing, restrictions, baseline, baseline_origin,
                arguments, verify, measure, search, metrics);
    }
};

/// Reads and checks a TOML or T1 job. It opens no other file, so Job::files is empty.
Job load_job(const std::string& path);

}  // namespace tutti::detail
