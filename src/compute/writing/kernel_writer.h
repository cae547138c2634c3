#pragma once

#include "compute/writing/axis.h"
#include "compute/writing/scalar_writer.h"

namespace tutti::detail::compute {

/// What every kind of kernel is made of: a block's tile of rows, loops over a thread's positions, and loads
/// and stores for all of those at once.
class KernelWriter {
public:
    using Body = std::function<void()>;

    KernelWriter(SourceFile& source, const Kernel& planned);

    /// Finds this thread's rows. `block` is the block's number in C.
    void enter_rows(const std::string& block = "BLOCK_ID_X");
    Axes rows() { return {&z, &y, &x}; }
    Axes rows_and(Axis& swept) { return {&swept, &z, &y, &x}; }

    /// The loops' variables get their C names.
    Axis axis_over(Terms loops, std::int64_t sharing_threads, std::int64_t count, std::int64_t run);
    /// For the lanes of a row to share.
    Axis swept_axis(Terms loops, std::int64_t run);
    /// Whether `blocks` blocks need a loop to cover it.
    static bool takes_turns(const Axis& axis, std::int64_t blocks) {
        return axis.length == 0 || axis.length > blocks * axis.span();
    }
    /// Writes `body` for each of this block's tiles of the axis. If one tile is all, what it loads stays
    /// held.
    void sweep(Axis& axis, std::int64_t blocks, const Body& body);
    /// Writes `body` for each of the thread's positions, or for each run along the last axis.
    void each(const Axes& axes, const Body& body, bool by_runs = false);

    Registers reserve(const std::string& wanted, const std::string& type, Axes axes);
    /// Loads all that the term reads at these axes' positions, and holds it. Thus many loads are in flight.
    void preload(const Term& term, const Axes& axes, bool is_certain = true);
    /// Registers that suit `load`.
    Registers reserve_for(const Term& read, const Axes& axes);
    void load(const Term& read, const Registers& registers);
    void store(const Term& place, const Term& value, const Axes& axes, const std::string& guard = "");

    /// A shared array.
    std::string share(const std::string& wanted, const std::string& type, const std::string& sizes);
    /// One that has a value for each thread.
    std::string room_for(const std::string& type);

    SourceFile& file;
    const Kernel& kernel;
    CLines declarations;
    CLines code;
    ScalarWriter scalars;
    std::int64_t threads;
    std::int64_t splits;
    Lanes lanes;
    std::string thread;  ///< These three are numbers in C, and empty if there is only one.
    std::string lane;
    std::string split;
    Axis x;
    Axis y;
    Axis z;

private:
    /// The aligned vector that has most of a run's elements, each `shift` lanes further on.
    struct VectorAccess {
        Term start;
        std::int64_t shift;
    };
    std::optional<VectorAccess> vector_access(const Term& read, const Axis& axis) const;
    /// Puts the axis last along which the read takes vectors. Returns null if there is none.
    const Axis* order_for(const Term& read, Axes& axes, bool may_shift) const;
    void load_run(const Term& read, const Registers& registers, const VectorAccess& access);
    void move_to(Axis& axis, const std::string& origin);
    void define_variables(const Axis& axis);

    std::map<std::string, std::string> rooms_;
};

}  // namespace tutti::detail::compute
