#pragma once

#include <array>
#include <string>
#include <vector>

#include "backends/opencl/opencl_api.h"

namespace tutti::detail::opencl {

/// A launch with a kernel object of its own, since each keeps its arguments.
struct Range {
    Kernel kernel;
    std::array<std::size_t, 3> global;
    std::array<std::size_t, 3> local;
    std::vector<std::size_t> sizes;  ///< Of its arguments.

    void enqueue(cl_command_queue queue, cl_event* event) const;
};

class OpenclModule final : public Module {
public:
    OpenclModule(cl_context context, cl_device_id device, const Binary& binary);

    Resources resources() const override;
    /// Takes only scalars and local memory: a buffer is the bytes of its handle.
    Range bind(const Launch& launch) const;

private:
    Kernel instantiate(std::size_t entry) const;
    cl_ulong local_bytes(const Kernel& kernel) const;

    cl_device_id device_;
    std::vector<std::string> entries_;
    BuiltProgram program_;
};

}  // namespace tutti::detail::opencl
