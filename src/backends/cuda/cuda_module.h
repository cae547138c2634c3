#pragma once

#include "backends/cuda/cuda_driver.h"

namespace tutti::detail::cuda {

class CudaModule final : public Module {
public:
    CudaModule(const Binary& binary, CUstream stream);

    Resources resources() const override;
    void set_symbol(const std::string& name, std::string_view bytes) override;
    /// Checks the launch against the kernel's signature and limits, and queues it.
    void enqueue(const Launch& launch) const;
    /// What `enqueue` cannot do while the stream is being captured.
    void allow_shared_memory(const Launch& launch) const;

private:
    void check_signature(const Launch& launch, const std::vector<std::string>& values) const;

    CUstream stream_;
    Owned<CUmodule> module_{driver().cuModuleUnload};
    std::vector<std::string> names_;
    std::vector<CUfunction> functions_;
};

}  // namespace tutti::detail::cuda
