#pragma once

#include <exception>

namespace tutti::detail {

/// Thrown out of a wait whose stop token was triggered.
struct Interrupted : std::exception {
    const char* what() const noexcept override { return "interrupted"; }
};

}  // namespace tutti::detail
