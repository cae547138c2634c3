#pragma once

#include "cli/command.h"
#include "protocol/messages.h"

namespace tutti {

/// The one that --backend names; nothing for an empty name. Throws InputError.
std::optional<Backend> backend_option(const std::string& name);

/// The flags that choose a rank's devices. Each rank reads its own.
struct DeviceOptions {
    std::string backend;
    std::string platform;
    std::string device;
    bool compile_only = false;

    void declare(Options& options);
    /// Throws InputError.
    DeviceFilter filter() const;
};

}  // namespace tutti
