#pragma once

#include "backends/gpu/gpu_module.h"
#include "backends/hip/code_object.h"

namespace tutti::detail::hip {

class HipModule final : public gpu::GpuModule {
public:
    HipModule(const Binary& binary, gpu::Stream stream);

    std::vector<std::size_t> parameter_sizes(const Launch& launch) const override;
    /// Checks the launch against the kernel's signature and limits, and gives its arguments' bytes.
    std::vector<std::string> bind(const Launch& launch) const;
    void enqueue(const Launch& launch) const override;
    /// For a launch that `bind` has passed.
    void enqueue_on(gpu::Stream queue, const Launch& launch, void** values) const;

private:
    std::map<std::string, KernelFacts> kernels_;
};

}  // namespace tutti::detail::hip
