#include "backends/gpu/guest_memory.h"

#include <fmt/core.h>

namespace tutti::detail::gpu {

GuestMemory::GuestMemory(const Driver& api, std::size_t bytes, std::string_view contents)
    : memory_(api.free) {
    api.check(api.allocate(memory_.place(), bytes), "allocating a buffer");
    if (contents.empty()) return;
    // The default stream would join the application's capture.
    Owned<Stream> stream{api.destroy_stream};
    api.check(api.create_stream(stream.place(), non_blocking_stream), "creating a stream");
    api.check(api.copy_to_device(memory_.get(), contents.data(), bytes, stream.get()), "writing a buffer");
    api.check(api.wait_for_stream(stream.get()), "writing a buffer");
}

std::string misalignment(Address array, std::size_t alignment) {
    return array % alignment == 0 ? "" : fmt::format("is not aligned to {} bytes", alignment);
}

}  // namespace tutti::detail::gpu
