#pragma once

#include <deque>

#include "compute/writing/kernel_writer.h"

namespace tutti::detail::compute {

/// Tiles that the whole block copies to shared memory, along the axis that is consecutive in their array.
class Staging {
public:
    /// Picks the reads in `term` that depend on `outer` and on one of x and y, as far as they fit.
    Staging(KernelWriter& writer, const Term& term, Axis& outer, std::int64_t padding);

    bool empty() const { return tiles_.empty(); }
    /// Into registers, for the tile of `outer` that starts there.
    void fetch(const std::string& origin);
    /// From there into shared memory, which then holds the reads.
    void deposit();

private:
    struct Tile {
        Term read;
        Axis* inner;
        Axis outer_copy;
        Axis inner_copy;
        std::int64_t busy_threads = 0;
        std::string shared;
        Registers registers;
    };
    void add(const Term& read, Axis& inner, std::int64_t padding);

    KernelWriter& writer_;
    Axis& outer_;
    std::deque<Tile> tiles_;
};

}  // namespace tutti::detail::compute
