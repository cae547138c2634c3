#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "backends/device.h"

namespace tutti::detail {

/// One program in an application's own context, where it works on the application's queues and buffers.
/// Calls may come from any thread, one at a time, and may throw DeviceError.
class Guest {
public:
    /// An array as a kernel takes it: an address, a texture object or a memory object.
    using Handle = std::uint64_t;

    virtual ~Guest() = default;
    virtual const DeviceInfo& device() const = 0;
    virtual void load(const Binary& binary) = 0;
    /// Checks it, and gives it the next number. Its `module` and buffers mean nothing.
    virtual void add_launch(Launch launch) = 0;
    /// Each value points to a scalar's bytes or to a Handle, and is null for local memory.
    virtual void enqueue(void* queue, std::size_t launch, std::span<void*> values) = 0;
    virtual void copy(void* queue, Handle to, Handle from, std::size_t bytes) = 0;
    /// Lasts as long as the guest. `contents` is empty, or fills it.
    virtual Handle allocate(std::size_t bytes, std::string_view contents) = 0;
    /// What is wrong with the application's array, as far as can be told quickly; empty if nothing.
    virtual std::string fault_in(Handle array, std::size_t bytes, std::size_t alignment) const = 0;

    /// Only in a language that has symbols.
    virtual Handle symbol(const std::string& /*name*/, std::size_t /*bytes*/) { return 0; }
    /// Makes later work wait for earlier work, on a queue that would not.
    virtual void keep_order(void* /*queue*/) {}
    /// Whether the handle means another queue in each thread.
    virtual bool is_per_thread(void* /*queue*/) const { return false; }
};

/// In the context of the application's stream or queue. Throws InputError if the backend has no such thing.
std::unique_ptr<Guest> open_guest(Backend backend, void* queue);

/// Makes each buffer a scalar of a Handle's size, so that a module can check the launch without one.
inline void stand_in_for_buffers(Launch& launch) {
    for (LaunchArgument& argument : launch.arguments) {
        if (argument.kind == LaunchArgument::Kind::buffer)
            argument = {LaunchArgument::Kind::scalar, argument.name,
                        std::string(sizeof(Guest::Handle), '\0')};
    }
}

}  // namespace tutti::detail
