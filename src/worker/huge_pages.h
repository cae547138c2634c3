#pragma once

#include <cstdlib>
#include <string>
#include <utility>

namespace tutti::detail {

/// The variable that puts a child's heap on huge pages. Compilers chase pointers all over theirs, and a
/// device process fills large arrays once. Settings that the user made come later, and win.
inline std::pair<std::string, std::string> huge_page_heap() {
    const char* own = std::getenv("GLIBC_TUNABLES");
    return {"GLIBC_TUNABLES",
            std::string("glibc.malloc.hugetlb=1") + (own == nullptr ? "" : ":" + std::string(own))};
}

}  // namespace tutti::detail
