#pragma once

#include "compute/planning/pattern.h"
#include "compute/tunable.h"

namespace tutti::detail::compute {

/// In bytes. Every OpenCL GPU has this much, and it leaves room for the exchanges of a fold.
inline constexpr std::int64_t shared_budget = 32768;

/// How a kernel shares out its work. Each member is an expression, mostly a parameter's name. Any values give
/// right results at any size, as long as threads >= lanes * threads_y.
struct Layout {
    std::string threads = "256";
    std::string lanes = "1";  ///< Threads that share one row's sweeps.
    std::string threads_y = "1";
    std::string vector = "1";
    std::string items = "1";  ///< Vectors of each thread along x.
    std::string items_y = "1";
    std::string items_z = "1";
    std::string unroll = "1";  ///< Vectors of each thread in one turn of a sweep.
    std::string splits = "1";  ///< Blocks that share one row's sweeps.
    std::string staged = "0";  ///< Whether tiles pass through shared memory.
    std::string copies = "0";  ///< Of a scatter's output in shared memory.
    std::string order;         ///< A tiling's name, if there are several.
};

struct Kernel {
    std::string function;
    Definition definition;
    Pattern pattern;
    Layout layout;
    std::string condition;  ///< Empty if it always runs.
    std::vector<std::string> arguments;
    bool finishes = false;  ///< It folds what the blocks of a split fold have left in the partial arrays.
    /// Indexed by fold, split and row. Each fold has one place among the reals and two among the integers.
    std::string real_partials;
    std::string whole_partials;
    std::size_t partial_folds = 0;
    std::string tile_states;  ///< What the blocks of a scan tell each other.

    /// These are expressions too.
    std::string threads_x() const;
    std::string count_x() const;
    std::string sweep_count() const;
    /// The number of positions along an axis of the chosen tiling.
    std::string length(Terms Tiling::*axis) const;
    std::string blocks() const;
};

/// Every kernel that some configuration launches, in order. None of it depends on a size.
struct Plan {
    Definitions definitions;
    std::vector<Kernel> kernels;
    Tunable tunable;  ///< The baseline suits the problem that the plan was made with.
};

Plan plan_of(const Computation& computation, const Scope& problem);
/// Fills in the kernel's layout, and adds its parameters to the plan under the `prefix`.
void offer_layouts(Plan& plan, Kernel& kernel, const std::string& prefix, const Scope& problem);

/// The number of turns of these loops, as an expression.
std::string size_text(const Terms& loops);
std::string divided_up(const std::string& amount, const std::string& part);
/// A scan or scatter of this fold keeps its values in this many bytes, at most.
std::int64_t bytes_of_fold(const Term& fold, ElementType real_type);

}  // namespace tutti::detail::compute
