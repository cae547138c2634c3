#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "backends/cuda/cuda_driver.h"

namespace tutti::detail::cuda {

/// What Triton makes of a program: a cubin for each kernel, and how its own launcher would call them.
///
///     tutti-triton
///     kernel NAME BYTES THREADS SHARED CTAS SCRATCH COOPERATIVE OVERLAPS
///     launch STAGE KERNEL          One for the stage, or for each of its steps. Then a line for each
///     argument: pointer SLOT OFFSET          SLOT is a place in Launch::arguments. scalar SLOT FROM_TYPE
///     TYPE number TYPE VALUE map SLOT OFFSET TYPE SWIZZLE FILL AXES, and SIZE STRIDE BOX for each axis, as
///     the driver takes them code                         The cubins follow.
class TritonImage {
public:
    struct Kernel {
        std::string name;
        std::string cubin;
        std::size_t threads = 0;
        std::size_t shared_bytes = 0;
        std::size_t cluster = 1;        ///< Blocks for each of the grid's programs.
        std::size_t scratch_bytes = 0;  ///< Of global memory, for each block.
        bool is_cooperative = false;
        bool overlaps = false;  ///< It may start before the kernel ahead of it has ended.
    };

    static bool is_one(std::string_view image);
    explicit TritonImage(const std::string& image);

    const std::vector<Kernel>& kernels() const { return kernels_; }
    std::int32_t most_shared_bytes() const;
    /// Allocates what `as_launched` will point to.
    void reserve_scratch(const Launch& launch);
    /// Its entry is a place in `kernels`, and all its arguments are bytes.
    Launch as_launched(const Launch& launch) const;
    /// Those of such a launch that Launch cannot state.
    void add_attributes(const Launch& launched, std::vector<CUlaunchAttribute>& attributes) const;

private:
    struct Call {
        std::size_t kernel = 0;
        std::vector<std::string> arguments;
    };
    const Call& call_of(const Launch& launch) const;
    std::size_t scratch_bytes(const Launch& launch) const;

    std::vector<Kernel> kernels_;
    std::map<std::size_t, std::vector<Call>> calls_;     ///< By stage.
    std::map<std::size_t, Owned<CUdeviceptr>> scratch_;  ///< By size.
};

}  // namespace tutti::detail::cuda
