#include "core/name.h"

#include <mutex>
#include <set>

namespace tutti::detail {

std::string_view lasting_text(std::string_view text) {
    static std::mutex mutex;
    // Never destroyed, since a thread may still hold a name while the process exits.
    static auto* const texts = new std::set<std::string>;
    const std::lock_guard lock(mutex);
    return *texts->emplace(text).first;
}

}  // namespace tutti::detail
