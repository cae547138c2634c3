#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "program/program.h"

namespace tutti::detail {

/// A failed device call. After Status::crash the process is of no further use.
class DeviceError : public std::runtime_error {
public:
    DeviceError(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
    Status status() const { return status_; }

private:
    Status status_;
};

class OutOfMemory : public DeviceError {
public:
    explicit OutOfMemory(const std::string& message) : DeviceError(Status::launch_error, message) {}
};

/// A backend's driver is installed, so its devices are meant to be used, but it does not work.
class BrokenDriver : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Hardware counters cannot be read. The message says why, and what to do.
class NoCounters : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct TextureFormat {
    ElementType type = ElementType::float32;
    std::uint32_t lanes = 1;
    std::size_t width = 0;
    std::size_t height = 0;  ///< 0 for one dimension.
    bool linear_filter = false;
    bool zero_border = false;
};

/// One allocation of `total` bytes, of which a kernel is given the `size` bytes from `offset` on.
struct BufferLayout {
    std::size_t total = 0;
    std::size_t offset = 0;
    std::size_t size = 0;
    std::optional<TextureFormat> texture;
    bool is_pointed_at = false;  ///< Buffer::address will be asked for.
};

class Buffer {
public:
    virtual ~Buffer() = default;
    /// These move the whole allocation. `source` is of the same device and layout.
    virtual void write(std::string_view bytes) = 0;
    virtual void read(std::span<char> bytes) = 0;
    virtual void copy_from(Buffer& source) = 0;
    /// Where a kernel finds the `size` bytes, for a pointer inside another argument.
    virtual std::uint64_t address() const {
        throw DeviceError(Status::launch_error, "this device takes no pointers inside arguments");
    }
};

class Module {
public:
    virtual ~Module() = default;
    virtual Resources resources() const { return {}; }
    /// Fills a __constant__ variable, in a language that has symbols. Others get an argument.
    virtual void set_symbol(const std::string& /*name*/, std::string_view /*bytes*/) {}
};

/// A TensorMap with its expressions worked out. Axes are outermost first, and count elements.
struct TensorLayout {
    ElementType type = ElementType::float32;
    std::vector<std::uint64_t> size;
    std::vector<std::uint64_t> strides;  ///< One for each axis.
    std::vector<std::uint64_t> box;
    std::vector<std::uint64_t> steps;
    std::size_t swizzle = 0;
    std::size_t l2_promotion = 0;
    bool pads_with_nan = false;
};

struct LaunchArgument {
    enum class Kind : std::uint8_t { scalar, buffer, whole_allocation, local };
    Kind kind = Kind::scalar;
    std::string name;
    std::string bytes;
    Buffer* buffer = nullptr;
    std::size_t local_bytes = 0;
    std::optional<TensorLayout> tensor_map;  ///< The buffer is passed as this descriptor.
};

struct Launch {
    Module* module = nullptr;
    std::size_t entry = 0;
    std::array<std::size_t, 3> grid{1, 1, 1};  ///< In blocks.
    std::array<std::size_t, 3> block{1, 1, 1};
    std::size_t shared_bytes = 0;
    std::array<std::size_t, 3> cluster{1, 1, 1};  ///< In blocks. The grid is a multiple of it.
    int carveout = -1;                            ///< A percentage; -1 leaves it to the driver.
    bool cooperative = false;
    bool returns_time = false;
    std::vector<LaunchArgument> arguments;
    std::size_t step = 0;  ///< Which of its stage's repeats it is.
};

/// Launches that are checked and ready to run. Their modules and buffers outlive this object.
class Sequence {
public:
    virtual ~Sequence() = default;
    /// Runs to the end, and gives the milliseconds of one repeat. Nothing if the host disturbed the timing.
    virtual std::optional<double> run() = 0;
};

/// What the user's verifier returned.
struct VerifierVerdict {
    double code = 0;

    bool accepts() const { return code == 0; }
};

/// Lives in a device process. Every call may throw DeviceError.
class Device {
public:
    virtual ~Device() = default;
    virtual std::unique_ptr<Buffer> allocate(const BufferLayout& layout) = 0;
    virtual std::unique_ptr<Module> load(const Binary& binary) = 0;
    virtual std::unique_ptr<Sequence> prepare(const std::vector<Launch>& launches, unsigned repeats) = 0;
    /// Calls it once. A verifier is host code, so only a device for that is ever asked.
    virtual VerifierVerdict call_verifier(const Launch& /*call*/) {
        throw std::logic_error("this device runs no host code");
    }
    /// Hands over the module of support_program(), before any call of `prepare`.
    virtual void use_support(Module& /*module*/) {}
    /// Whether a program's first launch is free of one-time costs, and so a fair sample.
    virtual bool first_launch_counts() const { return false; }

    /// How well the launch can fill a multiprocessor, as extras of a profile.
    virtual NamedValues occupancy(const Launch& /*launch*/) { return {}; }
    virtual bool has_counters() const { return false; }
    /// Runs the launches a few times, each after a call of `before`, and gives the hardware's counts for one
    /// run as extras of a profile. Throws NoCounters.
    virtual NamedValues count(const std::vector<Launch>& /*launches*/,
                              const std::function<void()>& /*before*/) {
        return {};
    }
    /// Nothing may be timed between a count and this.
    virtual void stop_counting() {}
};

/// The devices of one backend that this process sees. Throws if the backend's driver cannot be used.
std::vector<DeviceInfo> list_devices(Backend backend);

/// The device that runs code of this language for `info`.
std::unique_ptr<Device> open_device(const DeviceInfo& info, Language language);

/// The one that runs host references and verifiers beside it.
std::unique_ptr<Device> open_cpu(const DeviceInfo& info);

/// Throws a launch_error unless the kernel takes as many arguments as the launch gives.
void check_argument_count(const std::string& kernel, std::size_t taken, const Launch& launch);

std::string host_name();

}  // namespace tutti::detail
