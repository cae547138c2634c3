#pragma once

#include <map>
#include <optional>

#include "backends/cuda/cuda_driver.h"
#include "backends/cuda/triton_image.h"
#include "backends/gpu/gpu_module.h"

namespace tutti::detail::cuda {

/// A launch that has passed its checks. `settings` points into `attributes`, so move it and never copy it.
struct BoundLaunch {
    CUfunction function = nullptr;
    std::vector<std::string> values;
    std::vector<CUlaunchAttribute> attributes;
    CUlaunchConfig settings{};
};

class CudaModule final : public gpu::GpuModule {
public:
    CudaModule(const Binary& binary, gpu::Stream stream);

    Resources resources() const override;
    std::vector<std::size_t> parameter_sizes(const Launch& launch) const override;
    /// Checks the launch against the kernel's signature and limits.
    BoundLaunch bind(const Launch& planned) const;
    void enqueue(const Launch& launch) const override;
    void prepare(const Launch& planned) override;
    /// With what Triton's compiler decides, such as the block and the entry. A CUDA kernel's stays as it is.
    Launch as_launched(const Launch& launch) const { return triton_ ? triton_->as_launched(launch) : launch; }
    CUfunction kernel(std::size_t entry) const { return static_cast<CUfunction>(function(entry)); }

private:
    void upload_tensor_maps(const Launch& launch);
    std::string value_of(const LaunchArgument& argument, std::size_t size) const override;
    std::vector<CUlaunchAttribute> attributes_of(const Launch& launch) const;

    std::optional<TritonImage> triton_;
    std::vector<std::string> cooperative_names_;
    /// For kernels that take a descriptor by pointer: its copy on the device, by its bytes.
    std::map<std::string, Owned<CUdeviceptr>> tensor_maps_;
};

}  // namespace tutti::detail::cuda
