#pragma once

#include "compute/language/term.h"

namespace tutti::detail::compute {

/// How a block's threads share out the positions of one or more nested loops. Each thread takes `count` of
/// them, in runs of consecutive ones, and neighbouring threads take neighbouring runs. A position past the
/// end stands in for a valid one, so that only its store or its item needs a guard.
struct Axis {
    /// Where the code that is being written stands.
    enum class State : std::uint8_t { outside, at_item, at_run };

    Terms loops;
    std::int64_t length = 1;  ///< 0 if only the kernel knows.
    std::string stop;         ///< The length in C.
    std::int64_t threads = 1;
    std::int64_t count = 1;
    std::int64_t run = 1;
    bool overhangs = false;
    bool is_placed = false;  ///< For good, since the block has one tile of it.
    std::string thread;      ///< This thread's number along it.
    std::string origin;      ///< The block's first position.
    std::string first;       ///< The thread's.
    std::string item;        ///< The variable that counts to `count`.
    State state = State::outside;

    std::int64_t span() const { return threads * count; }
    /// Whether a run stays within the innermost loop, and starts at a multiple of its length.
    bool is_aligned() const;
    /// Whether the present position is given by a loop over `item`.
    bool is_in_loop() const { return count > (state == State::at_run ? run : 1); }
    /// From `first` to the present position.
    std::string offset() const;
    /// Within the block's span.
    std::string local_position() const;
    std::string valid_position() const;
    /// Whether the present position is real. Empty if all are.
    std::string guard() const;
};
using Axes = std::vector<Axis*>;

NameSet variables_of(const Axes& axes);
std::string guard_of(const Axes& axes);

/// An array with an element for each of a thread's positions.
struct Registers {
    std::string name;
    Axes axes;

    /// At the present position. Outside the axes, it is the text that holds at each item.
    std::string text() const;
};

}  // namespace tutti::detail::compute
