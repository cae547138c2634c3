#pragma once

#include "backends/gpu/gpu_driver.h"

namespace tutti::detail::gpu {

/// A guest's own allocation, made without a call on any stream of the application's.
class GuestMemory {
public:
    /// `contents` is empty, or fills it.
    GuestMemory(const Driver& api, std::size_t bytes, std::string_view contents);
    Address address() const { return memory_.get(); }

private:
    Owned<Address> memory_;
};

/// As Guest::fault_in gives it.
std::string misalignment(Address array, std::size_t alignment);

}  // namespace tutti::detail::gpu
