// Compiles only if what tutti assumes of HIP agrees with ROCm's headers, which must be on the include path.

#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>

#include "backends/hip/hip_api.h"

namespace tutti::detail::hip {

#define SAME_CALL(member, name) \
    static_assert(gpu::is_called_alike<decltype(Calls::member), decltype(&(name))>, #name);
#define SAME_VALUE(member, name, value) static_assert(int{name} == (value), #name);

namespace runtime {
using Calls = Driver;
TUTTI_HIP_CALLS(SAME_CALL)
}  // namespace runtime

TUTTI_HIP_ATTRIBUTES(SAME_VALUE)
TUTTI_HIP_CONSTANTS(SAME_VALUE)
SAME_VALUE(, hipSuccess, 0)
SAME_VALUE(, hipErrorOutOfMemory, gpu::out_of_memory)
SAME_VALUE(, hipStreamDefault, gpu::default_flags)
SAME_VALUE(, hipStreamNonBlocking, gpu::non_blocking_stream)
SAME_VALUE(, hipEventDefault, gpu::default_flags)
SAME_VALUE(, hipEventBlockingSync, gpu::blocking_event)
SAME_VALUE(, hipStreamCaptureModeRelaxed, gpu::relaxed_capture)
SAME_VALUE(, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, gpu::most_threads)
SAME_VALUE(, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, gpu::static_shared_bytes)
SAME_VALUE(, HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, gpu::local_bytes)
SAME_VALUE(, HIP_FUNC_ATTRIBUTE_NUM_REGS, gpu::registers)

// A pointer is no constant expression, so its spelling is compared.
#define SPELLING(text) #text
#define EXPANDED_SPELLING(macro) SPELLING(macro)
static_assert(std::string_view(EXPANDED_SPELLING(hipStreamPerThread)) == "((hipStream_t)2)" &&
              per_thread_stream == 2);

static_assert(sizeof(Properties) == sizeof(hipDeviceProp_tR0600) &&
              alignof(Properties) == alignof(hipDeviceProp_tR0600));
static_assert(offsetof(Properties, target) == offsetof(hipDeviceProp_tR0600, gcnArchName));
static_assert(sizeof(Properties::target) == sizeof(hipDeviceProp_tR0600::gcnArchName));

}  // namespace tutti::detail::hip

#if __has_include(<hip/hiprtc.h>)
#include <hip/hiprtc.h>

namespace tutti::detail::hip::compiler {
using Calls = RtcCalls;
TUTTI_HIPRTC_CALLS(SAME_CALL)
}  // namespace tutti::detail::hip::compiler
#endif
