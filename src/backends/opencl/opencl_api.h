#pragma once

#include <CL/cl.h>

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "backends/device.h"

namespace tutti::detail::opencl {

template <auto release>
struct Releaser {
    template <class Handle>
    void operator()(Handle handle) const {
        release(handle);
    }
};
template <class Handle, auto release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<release>>;

using Context = Owned<cl_context, clReleaseContext>;
using Queue = Owned<cl_command_queue, clReleaseCommandQueue>;
using Memory = Owned<cl_mem, clReleaseMemObject>;
using BuiltProgram = Owned<cl_program, clReleaseProgram>;
using Kernel = Owned<cl_kernel, clReleaseKernel>;
using Event = Owned<cl_event, clReleaseEvent>;

/// Throws a DeviceError of the given status, or OutOfMemory, unless the call succeeded.
void check(cl_int result, const std::string& action, Status status = Status::launch_error);

/// For calls that return a handle and take the place for their result last.
template <class Owner, class Function, class... Arguments>
Owner create(const std::string& action, Function function, Arguments... arguments) {
    cl_int result = CL_SUCCESS;
    Owner owner(function(arguments..., &result));
    check(result, action);
    return owner;
}

/// For the clGet...Info calls, whose last three arguments say where the answer goes.
template <class Value, class Function, class... Arguments>
Value query(Function function, Arguments... arguments) {
    if constexpr (std::is_same_v<Value, std::string>) {
        std::size_t size = 0;
        check(function(arguments..., 0, nullptr, &size), "an OpenCL query");
        std::string text(size, '\0');
        check(function(arguments..., size, text.data(), nullptr), "an OpenCL query");
        text.erase(text.find_last_not_of(std::string_view("\0 \n", 3)) + 1);
        return text;
    } else {
        Value value{};
        // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
        check(function(arguments..., sizeof value, &value, nullptr), "an OpenCL query");
        return value;
    }
}

struct FoundDevice {
    cl_device_id id;
    DeviceInfo info;
};

/// Every device of every platform.
std::vector<FoundDevice> find_devices();
Context create_context(cl_device_id device);

}  // namespace tutti::detail::opencl
