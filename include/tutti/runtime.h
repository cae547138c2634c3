#pragma once

// Launches the winners in a bundle: the C++17 interface of tutti::runtime. docs/deployment.md is the manual.
// Any function may be called from any thread. Copies of a bundle or a kernel share it.

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>

#include "tutti/error.h"
#include "tutti/runtime_c.h"

struct _cl_mem;

namespace tutti::runtime {

/// One of a job's constants or arguments. It copies neither text nor structs, so make it in the call.
struct Named : tutti_value {
    Named(const tutti_value& value) : tutti_value(value) {}
    Named(const char* key, const char* text) : tutti_value(tutti_text(key, text)) {}

    /// A device pointer or a cl_mem, whose own size is checked. For a pointer, `count` is checked instead.
    template <class Element>
    Named(const char* key, Element* array, std::size_t count = 0) : tutti_value(tutti_array(key, array, 0)) {
        using Plain = std::remove_cv_t<Element>;
        static_assert(!std::is_same_v<Plain, _cl_mem*>, "give the cl_mem itself, and not its address");
        // A cl_mem points to a type that is never complete.
        if constexpr (!std::is_void_v<Plain>) size = count * size_if_complete<Plain>(nullptr);
        if constexpr (std::is_same_v<Plain, float>) type = "float32";
        if constexpr (std::is_same_v<Plain, double>) type = "float64";
        if constexpr (std::is_same_v<Plain, int>) type = "int32";
        if constexpr (std::is_same_v<Plain, unsigned>) type = "uint32";
    }

    /// A number, a vector or a struct.
    template <class Scalar, class = std::enable_if_t<!std::is_pointer_v<std::decay_t<Scalar>> &&
                                                     !std::is_null_pointer_v<Scalar>>>
    Named(const char* key, const Scalar& scalar) : tutti_value(tutti_bytes(key, &scalar, sizeof scalar)) {
        static_assert(std::is_trivially_copyable_v<Scalar>, "give a number, a struct or a device pointer");
        if constexpr (std::is_integral_v<Scalar>) *this = tutti_integer(key, static_cast<long long>(scalar));
        if constexpr (std::is_floating_point_v<Scalar>) *this = tutti_real(key, static_cast<double>(scalar));
    }

private:
    template <class Element>
    static std::size_t size_if_complete(char (*)[sizeof(Element)]) {
        return sizeof(Element);
    }
    template <class Element>
    static std::size_t size_if_complete(...) {
        return 0;
    }
};
static_assert(sizeof(Named) == sizeof(tutti_value));

/// Throws InputError or MachineError for a call of the C interface that failed.
inline void check(tutti_status status) {
    if (status == TUTTI_INPUT_ERROR) throw InputError(tutti_last_error());
    if (status != TUTTI_OK) throw MachineError(tutti_last_error());
}

/// A winner that is loaded for one problem in one context. Keep it until its launches have finished.
class Kernel {
public:
    /// Queues all its stages on a cudaStream_t, hipStream_t or cl_command_queue, and does not wait.
    void launch(void* queue, std::initializer_list<Named> arguments) const {
        check(tutti_kernel_launch(get(), queue, arguments.begin(), arguments.size()));
    }
    const tutti_choice& choice() const { return *tutti_kernel_choice(get()); }
    /// The size that an argument has in this configuration.
    std::size_t bytes(const char* name) const {
        std::size_t size = 0;
        check(tutti_kernel_bytes(get(), name, &size));
        return size;
    }
    tutti_kernel* get() const { return kernel_.get(); }

private:
    friend class Bundle;
    explicit Kernel(tutti_kernel* kernel) : kernel_(kernel, tutti_kernel_destroy) {}

    std::shared_ptr<tutti_kernel> kernel_;
};

class Bundle {
public:
    static Bundle open(const std::string& path) {
        tutti_bundle* bundle = nullptr;
        check(tutti_bundle_open(path.c_str(), &bundle));
        return Bundle(bundle);
    }
    static Bundle from_memory(const void* bytes, std::size_t size) {
        tutti_bundle* bundle = nullptr;
        check(tutti_bundle_from_memory(bytes, size, &bundle));
        return Bundle(bundle);
    }

    /// Chooses and loads a winner for these constants, in the context of the stream or queue.
    Kernel kernel(const char* backend, void* queue, std::initializer_list<Named> constants = {}) const {
        tutti_kernel* made = nullptr;
        check(tutti_kernel_create(get(), backend, queue, constants.begin(), constants.size(), &made));
        return Kernel(made);
    }
    tutti_bundle* get() const { return bundle_.get(); }

private:
    explicit Bundle(tutti_bundle* bundle) : bundle_(bundle, tutti_bundle_close) {}

    std::shared_ptr<tutti_bundle> bundle_;
};

}  // namespace tutti::runtime
