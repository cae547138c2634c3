#include "backends/gpu/gpu_buffer.h"

namespace tutti::detail::gpu {

GpuBuffer::GpuBuffer(const Driver& api, const BufferLayout& layout, Stream stream)
    : api_(api), layout_(layout), stream_(stream) {
    api_.check(api_.allocate(memory_.place(), layout.total), "allocating a buffer");
}

void GpuBuffer::write(std::string_view bytes) {
    api_.check(api_.copy_to_device(memory_.get(), bytes.data(), layout_.total, stream_), "writing a buffer");
    api_.check(api_.wait_for_stream(stream_), "writing a buffer");
}

void GpuBuffer::read(std::span<char> bytes) {
    api_.check(api_.copy_to_host(bytes.data(), memory_.get(), layout_.total, stream_), "reading a buffer");
    api_.check(api_.wait_for_stream(stream_), "reading a buffer");
}

void GpuBuffer::copy_from(Buffer& source) {
    const Address from = static_cast<GpuBuffer&>(source).memory_.get();
    api_.check(api_.copy_on_device(memory_.get(), from, layout_.total, stream_), "copying a buffer");
}

std::uint64_t GpuBuffer::handle(LaunchArgument::Kind kind) const {
    return kind == LaunchArgument::Kind::whole_allocation ? memory_.get() : address();
}

}  // namespace tutti::detail::gpu
