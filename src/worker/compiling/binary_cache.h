#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "program/program.h"

namespace tutti::detail {

/// Binaries kept between runs. Safe across threads and jobs, and bounded in size.
class BinaryCache {
public:
    /// Under XDG_CACHE_HOME, and of the size that TUTTI_CACHE_MB gives.
    BinaryCache();
    /// With no folder or no room, it keeps nothing.
    BinaryCache(std::string folder, std::uint32_t megabytes);
    ~BinaryCache();

    /// A damaged entry is removed, and counts as missing.
    std::optional<Binary> find(const std::string& key) const;
    /// Failures that may not recur are not kept. A cache that cannot be written is no error.
    void store(const std::string& key, const Binary& binary);
    /// Warns, once in all, if a `store` has failed. That happens on the pool's threads, where nobody listens.
    void warn_if_unwritable();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tutti::detail
