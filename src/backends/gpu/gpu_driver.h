#pragma once

#include <cstddef>
#include <string>

#include "backends/device.h"

// What CUDA and HIP do alike is written once in this folder, over a table that each of them fills. It needs
// the headers of neither.

namespace tutti::detail::gpu {

using Result = int;  ///< 0 is success.
using Address = unsigned long long;
using Stream = void*;
using Event = void*;
using Function = void*;

/// Both drivers number these alike.
enum FunctionAttribute : int { most_threads = 0, static_shared_bytes = 1, local_bytes = 3, registers = 4 };
inline constexpr Result out_of_memory = 2;
inline constexpr unsigned default_flags = 0;
inline constexpr unsigned non_blocking_stream = 1;
inline constexpr unsigned blocking_event = 1;
inline constexpr int relaxed_capture = 2;

struct Driver {
    Result (*allocate)(Address* memory, std::size_t bytes);
    Result (*free)(Address memory);
    Result (*allocate_on_host)(void** memory, std::size_t bytes, unsigned flags);
    Result (*free_on_host)(void* memory);
    Result (*copy_to_device)(Address to, const void* from, std::size_t bytes, Stream stream);
    Result (*copy_to_host)(void* to, Address from, std::size_t bytes, Stream stream);
    Result (*copy_on_device)(Address to, Address from, std::size_t bytes, Stream stream);
    Result (*load_module)(void** module, const void* image);
    Result (*unload_module)(void* module);
    Result (*find_function)(Function* function, void* module, const char* name);
    Result (*find_variable)(Address* address, std::size_t* bytes, void* module, const char* name);
    Result (*function_attribute)(int* value, FunctionAttribute which, Function function);
    Result (*create_stream)(Stream* stream, unsigned flags);
    Result (*destroy_stream)(Stream stream);
    Result (*wait_for_stream)(Stream stream);
    Result (*begin_capture)(Stream stream, int mode);
    Result (*end_capture)(Stream stream, void** graph);
    Result (*destroy_graph)(void* graph);
    Result (*instantiate_graph)(void** executable, void* graph, unsigned long long flags);
    Result (*upload_graph)(void* executable, Stream stream);
    Result (*launch_graph)(void* executable, Stream stream);
    Result (*destroy_executable)(void* executable);
    Result (*create_event)(Event* event, unsigned flags);
    Result (*destroy_event)(Event event);
    Result (*record_event)(Event event, Stream stream);
    Result (*wait_for_event)(Event event);
    Result (*time_between)(float* milliseconds, Event start, Event stop);

    /// For host memory that a running kernel reads and writes, at the host's address.
    unsigned shared_with_device;
    std::string (*error_text)(Result result);
    /// Whether the process can no longer use the device after this error.
    bool (*is_fatal)(Result result);

    /// Throws unless the call succeeded: a crash if it is fatal, else OutOfMemory or a launch_error.
    void check(Result result, const std::string& action) const;
};

/// Whether a call through the one type reaches a function of the other: handles, enumerations and addresses
/// have other types in each driver's header, but the same sizes.
template <class Ours, class Theirs>
inline constexpr bool is_called_alike = false;

template <class Result, class... Ours, class TheirResult, class... Theirs>
requires(sizeof...(Ours) ==
         sizeof...(
             Theirs)) inline constexpr bool is_called_alike<Result (*)(Ours...), TheirResult (*)(Theirs...)> =
    // NOLINTNEXTLINE(bugprone-sizeof-expression): pointers are among them.
    sizeof(Result) == sizeof(TheirResult) && ((sizeof(Ours) == sizeof(Theirs)) && ...);

template <class Handle, class Outcome = Result>
class Owned {
public:
    using Release = Outcome (*)(Handle);

    explicit Owned(Release release) : release_(release) {}
    Owned(const Owned&) = delete;
    Owned& operator=(const Owned&) = delete;
    ~Owned() {
        if (handle_ != Handle{}) release_(handle_);
    }

    Handle get() const { return handle_; }
    /// Where the call that creates it puts the handle.
    Handle* place() { return &handle_; }

private:
    Release release_;
    Handle handle_{};
};

}  // namespace tutti::detail::gpu
