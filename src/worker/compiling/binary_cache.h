#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "program/compiler_inputs.h"
#include "program/program.h"

namespace tutti::detail {

/// Binaries kept between runs. Safe across threads and jobs, and bounded in size and in files.
class BinaryCache {
public:
    static constexpr std::uint32_t usual_most_files = 20'000;

    /// Under XDG_CACHE_HOME, and of the size that TUTTI_CACHE_MB and TUTTI_CACHE_FILES give.
    BinaryCache();
    /// With no folder or no room, it keeps nothing.
    BinaryCache(std::string folder, std::uint32_t megabytes, std::uint32_t most_files = usual_most_files);
    ~BinaryCache();

    /// A damaged entry is removed, and counts as missing, as does one whose inputs have changed.
    std::optional<Binary> find(const std::string& key) const;
    /// Failures that may not recur are not kept. A cache that cannot be written is no error.
    void store(const std::string& key, const Binary& binary);
    /// Warns, once in all, if a `store` has failed. That happens on the pool's threads, where nobody listens.
    void warn_if_unwritable();
    /// What this run knows of the files that compilers read.
    InputHashes& input_hashes();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tutti::detail
