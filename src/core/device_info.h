#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/name.h"
#include "core/value.h"

namespace tutti::detail {

// This folder has no list of either kind of name: backends/traits.h tells which exist, and what each is like.

/// A way to compile and run code. Stored results may name one that this build does not have.
struct Backend : Name<Backend> {
    using Name::Name;
    /// Stands in recorded results, which no backend of tutti's measured.
    static const Backend replay;
};
inline const Backend Backend::replay("replay");

/// What a source is written in.
struct Language : Name<Language> {
    using Name::Name;
};

/// What all devices of one kind share. Backend and name tell models apart.
struct DeviceModel {
    Backend backend;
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

}  // namespace tutti::detail
