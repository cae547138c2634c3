#pragma once

#include <memory>
#include <optional>
#include <string>

#include "protocol/messages.h"

namespace tutti::detail {

/// Byte strings of any length between the ranks of one run, in order. For one thread only.
class Link {
public:
    virtual ~Link() = default;

    virtual Rank rank() const = 0;
    virtual Rank ranks() const = 0;

    /// Never waits.
    virtual void send(Rank to, const std::shared_ptr<const std::string>& bytes) = 0;
    struct Packet {
        Rank from;
        std::string bytes;
    };
    /// Never waits. Also moves unfinished transfers along.
    virtual std::optional<Packet> poll() = 0;
    virtual bool is_transferring() const = 0;

    /// Discards messages until every rank is here, or the time is up.
    virtual void close(double patience_seconds) = 0;
};

}  // namespace tutti::detail
