#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "backends/traits.h"
#include "evaluation/evaluator.h"
#include "program/prepare.h"
#include "support/scratch.h"

// A device that runs one kernel, y[i] = 2 * x[i] on int32, and goes wrong in the ways that a test asks for.

namespace tutti::detail::testing {

enum class FakeFault : std::uint8_t {
    none,
    wrong_output,
    changing_output,  ///< Wrong in another way on each launch.
    no_output,
    write_past_end,
    write_before_start,
    changed_input,
    load_error,
    launch_error,
    sticky,  ///< Like an illegal access in CUDA: every later call fails, until the device is opened anew.
};

struct FakeKernel {
    FakeFault fault = FakeFault::none;
    double time_ms = 1;
    unsigned good_launches = 0;                                    ///< Before the fault sets in.
    bool accumulates = false;                                      ///< It computes y[i] += 2 * x[i].
    unsigned bad_launches = std::numeric_limits<unsigned>::max();  ///< Before it is right again.
    unsigned launches = 0;
    std::int32_t largest_output = 0;
    /// If set, it gives the time in place of `time_ms`, from the launch and the first word of y before it.
    std::function<double(const Launch&, std::int32_t)> timing;
};

/// What outlives each opening of the device.
struct FakeHardware {
    /// A binary's image is its kernel's name here.
    CompiledConfiguration add(const std::string& name, const FakeKernel& kernel = {}) {
        const auto mode = static_cast<std::int64_t>(kernels.size());
        kernels[name] = kernel;
        return {{{"mode", mode}}, {.image = name}};
    }

    std::map<std::string, FakeKernel> kernels;
    std::size_t free_bytes = std::numeric_limits<std::size_t>::max();
    double noise = 0;             ///< Each time is longer by up to this fraction.
    double drift = 0;             ///< Each run makes all later ones longer by this fraction of the first.
    unsigned disturbed_runs = 0;  ///< So many of the next runs give no time.
    bool is_dead = false;         ///< Every launch is a sticky fault.
    unsigned runs = 0;
    unsigned allocations = 0;
    unsigned copies = 0;  ///< From one buffer to another.
    std::minstd_rand random{1};
};

class FakeDevice final : public Device {
public:
    explicit FakeDevice(FakeHardware& hardware) : hardware_(hardware) {}

    std::unique_ptr<Buffer> allocate(const BufferLayout& layout) override {
        require_health();
        if (layout.total > hardware_.free_bytes) throw OutOfMemory("out of fake memory");
        ++hardware_.allocations;
        return std::make_unique<FakeBuffer>(*this, layout);
    }

    std::unique_ptr<Module> load(const Binary& binary) override {
        require_health();
        FakeKernel& kernel = hardware_.kernels.at(binary.image);
        if (kernel.fault == FakeFault::load_error) throw DeviceError(Status::launch_error, "invalid image");
        return std::make_unique<FakeModule>(kernel);
    }

    std::unique_ptr<Sequence> prepare(const std::vector<Launch>& launches, unsigned repeats) override {
        require_health();
        return std::make_unique<FakeSequence>(*this, launches.at(0), repeats);
    }

    /// Its verifier returns the number of wrong elements.
    VerifierVerdict call_verifier(const Launch& call) override {
        const std::span<std::int32_t> y = array_of(call, 0);
        const std::span<std::int32_t> x = array_of(call, 1);
        VerifierVerdict verdict;
        for (std::size_t i = 0; i < y.size(); ++i) verdict.code += y[i] == 2 * x[i] ? 0 : 1;
        return verdict;
    }

private:
    struct FakeBuffer final : Buffer {
        FakeBuffer(FakeDevice& owner, const BufferLayout& given)
            : device(owner), layout(given), words(given.total / sizeof(std::int32_t)) {
            device.hardware_.free_bytes -= layout.total;
        }
        ~FakeBuffer() override { device.hardware_.free_bytes += layout.total; }

        void write(std::string_view bytes) override {
            device.require_health();
            std::memcpy(words.data(), bytes.data(), layout.total);
        }
        void read(std::span<char> bytes) override {
            device.require_health();
            std::memcpy(bytes.data(), words.data(), layout.total);
        }
        void copy_from(Buffer& source) override {
            ++device.hardware_.copies;
            words = static_cast<FakeBuffer&>(source).words;
        }

        FakeDevice& device;
        BufferLayout layout;
        std::vector<std::int32_t> words;
    };

    struct FakeModule final : Module {
        explicit FakeModule(FakeKernel& loaded) : kernel(loaded) {}
        FakeKernel& kernel;
    };

    struct FakeSequence final : Sequence {
        FakeSequence(FakeDevice& owner, Launch given, unsigned count)
            : device(owner), launch(std::move(given)), repeats(count) {}

        std::optional<double> run() override {
            FakeKernel& kernel = kernel_of(launch);
            if (kernel.timing) kernel.time_ms = kernel.timing(launch, array_of(launch, 0).front());
            for (unsigned repeat = 0; repeat < repeats; ++repeat) device.execute(launch);
            return device.time_of(kernel);
        }

        FakeDevice& device;
        Launch launch;
        unsigned repeats;
    };

    static FakeKernel& kernel_of(const Launch& launch) {
        return static_cast<FakeModule*>(launch.module)->kernel;
    }

    static std::span<std::int32_t> array_of(const Launch& launch, std::size_t argument) {
        auto& buffer = *static_cast<FakeBuffer*>(launch.arguments.at(argument).buffer);
        constexpr std::size_t width = sizeof(std::int32_t);
        return std::span(buffer.words).subspan(buffer.layout.offset / width, buffer.layout.size / width);
    }

    void require_health() const {
        if (has_faulted_) throw DeviceError(Status::crash, "an illegal memory access");
    }

    void execute(const Launch& launch) {
        FakeKernel& kernel = kernel_of(launch);
        const unsigned earlier = kernel.launches++;
        const bool is_bad =
            earlier >= kernel.good_launches && earlier - kernel.good_launches < kernel.bad_launches;
        const FakeFault fault = is_bad ? kernel.fault : FakeFault::none;
        has_faulted_ |= fault == FakeFault::sticky || hardware_.is_dead;
        require_health();
        if (fault == FakeFault::launch_error) throw DeviceError(Status::launch_error, "too many resources");
        if (fault == FakeFault::no_output) return;

        const std::span<std::int32_t> y = array_of(launch, 0);
        const std::span<std::int32_t> x = array_of(launch, 1);
        for (std::size_t i = 0; i < y.size(); ++i) y[i] = (kernel.accumulates ? y[i] : 0) + 2 * x[i];
        kernel.largest_output = std::max(kernel.largest_output, std::ranges::max(y));
        if (fault == FakeFault::wrong_output) y[3] += 1;
        if (fault == FakeFault::changing_output) y[earlier % y.size()] += 1;
        if (fault == FakeFault::write_past_end) *(y.data() + y.size()) = 0;
        if (fault == FakeFault::write_before_start) *(y.data() - 1) = 0;
        if (fault == FakeFault::changed_input) x[0] += 1;
    }

    std::optional<double> time_of(const FakeKernel& kernel) {
        if (hardware_.disturbed_runs > 0) {
            --hardware_.disturbed_runs;
            return std::nullopt;
        }
        const double chance = static_cast<double>(hardware_.random()) / std::minstd_rand::max();
        return kernel.time_ms * (1 + hardware_.noise * chance) * (1 + hardware_.drift * hardware_.runs++);
    }

    FakeHardware& hardware_;
    bool has_faulted_ = false;
};

inline DeviceInfo fake_device_info() {
    return {.model = generic_device(cpu_backend()), .uuid = "fake", .is_gpu = true, .toolchain = "fake"};
}

inline std::unique_ptr<Evaluator> fake_evaluator(const Job& job, FakeHardware& hardware, WorkloadCache cache,
                                                 Announce announce) {
    return std::make_unique<Evaluator>(
        job, fake_device_info(),
        OpenDevices{std::make_unique<FakeDevice>(hardware), std::make_unique<FakeDevice>(hardware)}, cache,
        std::move(announce));
}

/// The parts of the job for the fake kernel that tests vary.
struct FakeJobText {
    std::string y = "access = 'write', expect = '2 * x[i]'";
    std::string size = "64";
    std::string tables;
};

/// Its source uses `mode` and ignores `unused`. check.c has functions for a reference and a verifier.
inline Job fake_job(const FakeJobText& text = {}) {
    const Scratch scratch;
    scratch.write("twice.c", "void twice(int* y, const int* x) { y[mode] = 2 * x[mode]; }\n");
    scratch.write("check.c",
                  "void reference(int* y, const int* x) {}\nint verifier(int* y, const int* x);\n");
    const std::string array = "type = 'int32', size = '" + text.size + "'";
    return prepare_job(scratch.write(
        "job.toml", "arguments = [{ name = 'y', " + array + ", " + text.y + " }, { name = 'x', " + array +
                        ", fill = 'i + 1' }]\n[kernel]\nfile = 'twice.c'\nfunction = 'twice'\n"
                        "[parameters]\nmode = 'range(16)'\nunused = [0, 1]\n" +
                        text.tables));
}

}  // namespace tutti::detail::testing
