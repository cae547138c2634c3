#pragma once

#include <deque>
#include <map>
#include <optional>

#include "backends/cuda/cubin.h"
#include "backends/cuda/cuda_driver.h"
#include "backends/cuda/triton_image.h"

namespace tutti::detail::cuda {

/// A launch that has passed its checks. `settings` points into `attributes`, so move it and never copy it.
struct BoundLaunch {
    CUfunction function = nullptr;
    std::vector<std::string> values;
    std::vector<CUlaunchAttribute> attributes;
    CUlaunchConfig settings{};
};

class CudaModule final : public Module {
public:
    CudaModule(const Binary& binary, CUstream stream);

    Resources resources() const override;
    void set_symbol(const std::string& name, std::string_view bytes) override;
    /// Refuses one that is smaller than `bytes`.
    CUdeviceptr symbol_address(const std::string& name, std::size_t bytes) const;
    std::vector<std::size_t> parameter_sizes(const Launch& launch) const;
    /// Checks the launch against the kernel's signature and limits.
    BoundLaunch bind(const Launch& planned) const;
    void enqueue(const Launch& launch) const;
    /// What `enqueue` cannot do while the stream is being captured.
    void prepare(const Launch& planned);
    /// With what Triton's compiler decides, such as the block and the entry. A CUDA kernel's stays as it is.
    Launch as_launched(const Launch& launch) const { return triton_ ? triton_->as_launched(launch) : launch; }
    CUfunction function(std::size_t entry) const { return functions_.at(entry); }

private:
    void load(const std::string& cubin, const std::vector<std::string>& names);
    void upload_tensor_maps(const Launch& launch);
    std::vector<std::string> argument_values(const Launch& launch) const;
    std::vector<CUlaunchAttribute> attributes_of(const Launch& launch) const;

    CUstream stream_;
    std::optional<TritonImage> triton_;
    std::deque<Owned<CUmodule>> modules_;  ///< Only Triton makes several.
    std::vector<std::string> names_;
    std::vector<CUfunction> functions_;
    std::vector<std::string> cooperative_names_;
    std::map<std::string, Cubin::Symbol> variables_;
    /// For kernels that take a descriptor by pointer: its copy on the device, by its bytes.
    std::map<std::string, Owned<CUdeviceptr>> tensor_maps_;
};

}  // namespace tutti::detail::cuda
