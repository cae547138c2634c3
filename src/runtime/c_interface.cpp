#include <fmt/core.h>

#include <cstdio>

#include "core/files.h"
#include "runtime/loaded_kernel.h"
#include "tutti/runtime_c.h"

using namespace tutti::detail;

struct tutti_bundle {
    using Listener = std::pair<void (*)(const char*, void*), void*>;

    Bundle contents;
    mutable std::mutex mutex;
    Listener listener{[](const char* notice, void* /*user*/) { std::fprintf(stderr, "tutti: %s\n", notice); },
                      nullptr};

    void notify(std::string_view notice) const {
        std::unique_lock lock(mutex);
        const auto [function, user] = listener;
        lock.unlock();
        if (function != nullptr) function(std::string(notice).c_str(), user);
    }
};

struct tutti_kernel : LoadedKernel {
    using LoadedKernel::LoadedKernel;
};

namespace {

thread_local std::string last_error;

template <class Work>
tutti_status status_of(const Work& work) noexcept {
    try {
        work();
        return TUTTI_OK;
    } catch (const tutti::InputError& error) {
        last_error = error.what();
        return TUTTI_INPUT_ERROR;
    } catch (const std::exception& error) {
        last_error = error.what();
        return TUTTI_MACHINE_ERROR;
    }
}

template <class Pointee>
Pointee* not_null(Pointee* pointer, const char* what) {
    if (pointer == nullptr) throw tutti::InputError(fmt::format("{} is null", what));
    return pointer;
}

std::span<const tutti_value> value_list(const tutti_value* values, std::size_t count) {
    return {count == 0 ? nullptr : not_null(values, "the list of values"), count};
}

NamedValues constants_from(std::span<const tutti_value> values) {
    NamedValues constants;
    for (const tutti_value& value : values) {
        const std::string name = not_null(value.name, "a constant's name");
        if (find_value(constants, name) != nullptr)
            throw tutti::InputError(fmt::format("'{}' is given twice", name));
        if (value.kind == TUTTI_INTEGER) {
            constants.emplace_back(name, std::int64_t{value.integer});
        } else if (value.kind == TUTTI_REAL) {
            constants.emplace_back(name, value.real);
        } else if (value.kind == TUTTI_TEXT) {
            constants.emplace_back(name,
                                   std::string(static_cast<const char*>(not_null(value.data, "a text"))));
        } else {
            throw tutti::InputError(fmt::format("the constant '{}' must be a number or text", name));
        }
    }
    return constants;
}

}  // namespace

const char* tutti_last_error() { return last_error.c_str(); }

tutti_status tutti_bundle_open(const char* path, tutti_bundle** bundle) {
    return status_of([&] {
        *not_null(bundle, "the place for the bundle") = nullptr;
        const std::string file = not_null(path, "the path");
        *bundle = new tutti_bundle{decode_bundle(read_file(file, max_bundle_bytes), file)};
    });
}

tutti_status tutti_bundle_from_memory(const void* bytes, size_t size, tutti_bundle** bundle) {
    return status_of([&] {
        *not_null(bundle, "the place for the bundle") = nullptr;
        const std::string_view view(static_cast<const char*>(not_null(bytes, "the address")), size);
        *bundle = new tutti_bundle{decode_bundle(view, "<memory>")};
    });
}

void tutti_bundle_on_notice(tutti_bundle* bundle, void (*listener)(const char*, void*), void* user) {
    if (bundle == nullptr) return;
    const std::lock_guard lock(bundle->mutex);
    bundle->listener = {listener, user};
}

void tutti_bundle_close(tutti_bundle* bundle) { delete bundle; }

tutti_status tutti_kernel_create(const tutti_bundle* bundle, const char* backend, void* queue,
                                 const tutti_value* constants, size_t count, tutti_kernel** kernel) {
    return status_of([&] {
        *not_null(kernel, "the place for the kernel") = nullptr;
        const Bundle& contents = not_null(bundle, "the bundle")->contents;
        const BackendTraits* traits = find_backend(not_null(backend, "the backend"));
        if (traits == nullptr)
            throw tutti::InputError(
                fmt::format("unknown backend '{}'{}", backend, suggest(backend, backend_names())));
        const WarningScope notices([&](std::string_view notice) { bundle->notify(notice); });
        *kernel =
            new tutti_kernel(contents, traits->backend, queue, constants_from(value_list(constants, count)));
        if (const tutti_choice& choice = (*kernel)->choice(); choice.origin == TUTTI_COMPILED)
            warn(choice.description);
    });
}

tutti_status tutti_kernel_launch(tutti_kernel* kernel, void* queue, const tutti_value* arguments,
                                 size_t count) {
    return status_of([&] { not_null(kernel, "the kernel")->launch(queue, value_list(arguments, count)); });
}

const tutti_choice* tutti_kernel_choice(const tutti_kernel* kernel) {
    return kernel == nullptr ? nullptr : &kernel->choice();
}

tutti_status tutti_kernel_bytes(const tutti_kernel* kernel, const char* name, size_t* bytes) {
    return status_of(
        [&] { *not_null(bytes, "the place for the size") = not_null(kernel, "the kernel")->bytes(name); });
}

void tutti_kernel_destroy(tutti_kernel* kernel) { delete kernel; }
