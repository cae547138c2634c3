#include "backends/host/host_device.h"

#include <fmt/core.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <fstream>

#include "backends/shared_library.h"
#include "core/files.h"
#include "core/process.h"

namespace tutti::detail {
namespace {

/// Lies between pages that fault, so that a write far past a guard zone does not reach tutti's own data.
class HostBuffer final : public Buffer {
public:
    HostBuffer(const BufferLayout& layout, Accelerator& accelerator) : layout_(layout) {
        constexpr std::size_t fence = std::size_t{1} << 26;
        const std::size_t length = layout.total + 2 * fence;
        void* start = ::mmap(nullptr, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (start == MAP_FAILED) throw OutOfMemory("out of host memory");
        mapping_.reset(start, [length](void* address) { ::munmap(address, length); });
        bytes_ = static_cast<char*>(start) + fence;
        if (::mprotect(bytes_, layout.total, PROT_READ | PROT_WRITE) != 0)
            throw OutOfMemory("out of host memory");
        pinning_ = accelerator.pin(bytes_, layout.total);
    }

    void write(std::string_view bytes) override { std::memcpy(bytes_, bytes.data(), layout_.total); }
    void read(std::span<char> bytes) override { std::memcpy(bytes.data(), bytes_, layout_.total); }
    void copy_from(Buffer& source) override { source.read({bytes_, layout_.total}); }
    std::uint64_t address() const override { return reinterpret_cast<std::uintptr_t>(data()); }
    void* data() const { return bytes_ + layout_.offset; }

private:
    BufferLayout layout_;
    std::shared_ptr<void> mapping_;
    std::shared_ptr<void> pinning_;
    char* bytes_ = nullptr;
};

using HostEntry = double(void**);

/// Puts back the rounding mode and the handling of denormals, which one program must not pass on to another.
class FloatModeGuard {
public:
    FloatModeGuard() : saved_(current()) {}
    FloatModeGuard(const FloatModeGuard&) = delete;
    FloatModeGuard& operator=(const FloatModeGuard&) = delete;
    ~FloatModeGuard() { std::fesetenv(&saved_); }

    static std::fenv_t current() {
        std::fenv_t mode;
        if (std::fegetenv(&mode) != 0) throw std::runtime_error("cannot read the floating-point mode");
        return mode;
    }

private:
    std::fenv_t saved_;
};

struct HostModule final : Module {
    std::fenv_t float_mode{};  ///< As loading it left things: -ffast-math may turn denormals off.
    std::vector<HostEntry*> entries;
};

class HostSequence final : public Sequence {
public:
    HostSequence(const std::vector<Launch>& launches, unsigned repeats, Accelerator& accelerator)
        : repeats_(repeats), accelerator_(accelerator) {
        calls_.reserve(launches.size());
        for (const Launch& launch : launches) {
            Call& call = calls_.emplace_back();
            call.entry = static_cast<HostModule*>(launch.module)->entries.at(launch.entry);
            call.slots.resize(launch.arguments.size());
            for (std::size_t k = 0; k < launch.arguments.size(); ++k) {
                call.addresses.push_back(call.slots[k].hold(launch.arguments[k]));
            }
            returns_time_ = launch.returns_time;
            float_mode_ = static_cast<HostModule*>(launch.module)->float_mode;
        }
    }

    std::optional<double> run() override {
        const double returned = call_all();
        return (returns_time_ ? returned : seconds_ * 1e3) / repeats_;
    }

    /// The sum of what the functions returned.
    double call_all() {
        const FloatModeGuard guard;
        if (std::fesetenv(&float_mode_) != 0) throw std::runtime_error("cannot set the floating-point mode");
        const double start = steady_seconds();
        double returned = 0;
        for (unsigned repeat = 0; repeat < repeats_; ++repeat) {
            for (Call& call : calls_) returned += call.entry(call.addresses.data());
        }
        accelerator_.finish();
        seconds_ = steady_seconds() - start;
        return returned;
    }

private:
    struct alignas(128) Block {
        std::array<char, 128> bytes;
    };
    struct Slot {
        std::vector<Block> scalar;
        void* pointer = nullptr;
        std::vector<char> local;

        void* hold(const LaunchArgument& argument) {
            if (argument.kind == LaunchArgument::Kind::scalar) {
                scalar.resize(argument.bytes.size() / sizeof(Block) + 1);
                std::memcpy(scalar.data(), argument.bytes.data(), argument.bytes.size());
                return scalar.data();
            }
            local.resize(argument.local_bytes);
            pointer =
                argument.buffer != nullptr ? static_cast<HostBuffer*>(argument.buffer)->data() : local.data();
            return &pointer;
        }
    };
    struct Call {
        HostEntry* entry = nullptr;
        std::vector<Slot> slots;
        std::vector<void*> addresses;
    };

    std::vector<Call> calls_;
    unsigned repeats_;
    bool returns_time_ = false;
    std::fenv_t float_mode_{};
    double seconds_ = 0;
    Accelerator& accelerator_;
};

class HostDevice final : public Device {
public:
    explicit HostDevice(std::unique_ptr<Accelerator> accelerator) : accelerator_(std::move(accelerator)) {}

    std::unique_ptr<Buffer> allocate(const BufferLayout& layout) override {
        return std::make_unique<HostBuffer>(layout, *accelerator_);
    }

    std::unique_ptr<Module> load(const Binary& binary) override {
        const int file = images_.emplace_back(anonymous_file()).get();
        write_all(file, binary.image, "a program in memory");
        auto module = std::make_unique<HostModule>();
        try {
            const FloatModeGuard guard;
            const SharedLibrary library(fmt::format("/proc/self/fd/{}", file));
            module->float_mode = FloatModeGuard::current();
            for (const std::string& entry : binary.entries)
                module->entries.push_back(library.require<HostEntry>(entry.c_str()));
        } catch (const std::runtime_error& error) {
            throw DeviceError(Status::launch_error, fmt::format("cannot load the program: {}", error.what()));
        }
        return module;
    }

    std::unique_ptr<Sequence> prepare(const std::vector<Launch>& launches, unsigned repeats) override {
        return std::make_unique<HostSequence>(launches, repeats, *accelerator_);
    }

    VerifierVerdict call_verifier(const Launch& call) override {
        return {HostSequence({call}, 1, *accelerator_).call_all()};
    }

private:
    std::unique_ptr<Accelerator> accelerator_;
    /// Kept open: the loader knows libraries by path, and would take a reused number for the earlier program.
    std::vector<FileDescriptor> images_;
};

std::string processor_name() {
    std::ifstream facts("/proc/cpuinfo");
    for (std::string line; std::getline(facts, line);) {
        if (line.starts_with("model name") && line.find(": ") != std::string::npos)
            return line.substr(line.find(": ") + 2);
    }
    return "CPU";
}

}  // namespace

DeviceInfo describe_host() {
    utsname system{};
    if (::uname(&system) != 0) fail_with_errno("cannot describe the host");
    DeviceInfo info;
    info.model = generic_device(cpu_backend());
    info.model.name = processor_name();
    info.model.architecture = system.machine;
    const std::int64_t memory = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
    const std::int64_t cache =
        std::max({::sysconf(_SC_LEVEL2_CACHE_SIZE), ::sysconf(_SC_LEVEL3_CACHE_SIZE), 0L});
    set_value(info.model.attributes, "memory", memory);
    set_value(info.model.attributes, "max_buffer", memory);
    set_value(info.model.attributes, "l2_cache", cache);
    set_value(info.model.attributes, "multiprocessors", std::int64_t{::sysconf(_SC_NPROCESSORS_ONLN)});
    set_value(info.model.attributes, "warp_size", std::int64_t{1});
    set_value(info.model.attributes, "energy", false);
    info.host = system.nodename;
    info.uuid = "CPU-" + info.host;
    return info;
}

std::unique_ptr<Device> open_host_device(std::unique_ptr<Accelerator> accelerator) {
    return std::make_unique<HostDevice>(std::move(accelerator));
}

}  // namespace tutti::detail
