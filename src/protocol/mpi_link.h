#pragma once

#include <memory>
#include <optional>
#include <string>

#include "protocol/messages.h"

namespace tutti {

/// Whether a launcher started this process as one of several ranks.
/// Throws InputError if srun started several tasks and gave them no way to find each other.
bool has_other_ranks();

/// Byte strings of any length between MPI ranks, in order. No call blocks. For the main thread only.
class MpiLink {
public:
    MpiLink();
    ~MpiLink();

    Rank rank() const;
    Rank ranks() const;

    void send(Rank to, const std::shared_ptr<const std::string>& bytes);
    struct Packet {
        Rank from;
        std::string bytes;
    };
    /// Also moves unfinished transfers along.
    std::optional<Packet> poll();
    bool is_transferring() const;

    /// Discards messages until every rank is here, and ends MPI. If a rank has not come after
    /// `patience_seconds`, the whole job is ended with `exit_code`.
    void close(int exit_code, double patience_seconds);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tutti
