#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/name.h"
#include "core/value.h"

namespace tutti {

enum class Backend : std::uint8_t { cuda, opencl, host, replay };

std::string_view name_of(Backend backend);
std::optional<Backend> parse_backend(std::string_view name);

/// What a source is written in. backends/traits.h tells what each language and backend is like.
struct Language : Name<Language> {
    using Name::Name;
    static const Language cuda, opencl, c, cpp, fortran, cuda_host;
};
inline const Language Language::cuda("cuda"), Language::opencl("opencl"), Language::c("c"),
    Language::cpp("cpp"), Language::fortran("fortran"), Language::cuda_host("cuda_host");

/// What all devices of one kind share. Backend and name tell models apart.
struct DeviceModel {
    Backend backend = Backend::host;
    std::string name;
    std::string architecture;  ///< "sm_90", the OpenCL platform's name, or "x86_64".
    NamedValues attributes;    ///< Expressions see them as device.NAME; generic_device() has every name.

    /// 0 if the model lacks it.
    std::int64_t attribute(std::string_view key) const;
    template <class Archive>
    void serialize(Archive& archive) {
        archive(backend, name, architecture, attributes);
    }
};

struct DeviceInfo {
    DeviceModel model;
    std::string uuid;  ///< The same from every process that sees this device, and unique in the cluster.
    std::string host;
    std::int32_t rank = 0;
    std::uint32_t ordinal = 0;  ///< Its place among the devices of its backend that the rank sees.
    bool is_gpu = false;
    std::string driver;
    std::string compiler;   ///< Name and version. Results from two compilers are not mixed.
    std::string toolchain;  ///< A rank that offers this toolchain can compile for this device.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(model, uuid, host, rank, ordinal, is_gpu, driver, compiler, toolchain);
    }
};

}  // namespace tutti
