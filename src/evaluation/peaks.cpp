#include "evaluation/peaks.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "backends/peak_program.h"
#include "core/profile.h"

namespace tutti::detail {
namespace {

class PeakMeter {
public:
    PeakMeter(Device& device, const DeviceModel& model, const Binary& binary)
        : device_(device),
          module_(device.load(binary)),
          block_(std::bit_floor<std::size_t>(
              std::clamp<std::int64_t>(model.attribute("max_threads_per_block"), 1, 256))),
          processors_(std::max<std::int64_t>(model.attribute("multiprocessors"), 1)) {
        // So large that the caches hold little of it.
        const std::int64_t wanted =
            std::clamp<std::int64_t>(32 * model.attribute("l2_cache"), 256 << 20, 1 << 30);
        bytes_ = std::bit_floor<std::size_t>(
            std::min({wanted, model.attribute("max_buffer"), model.attribute("memory") / 8}));
        buffer_ = device.allocate({bytes_, 0, bytes_});
    }

    /// In GB/s: the faster of reading and copying.
    double bandwidth() {
        const std::size_t vectors = bytes_ / 16;
        const std::size_t blocks = vectors / peak_vectors / block_;
        device_.prepare({launch(peak_write, blocks, 1)}, 1)->run();
        const double time_ms = std::min(shortest_ms(launch(peak_read, blocks, UINT32_MAX)),
                                        shortest_ms(launch(peak_copy, blocks / 2, vectors / 2)));
        return static_cast<double>(bytes_) / time_ms / 1e6;
    }

    /// In GFLOP/s, with a multiply-add as two operations.
    double arithmetic(PeakEntry entry) {
        const std::size_t blocks = 16 * processors_;
        constexpr double trial_rounds = 32;
        constexpr double wanted_ms = 1;
        const double trial_ms = shortest_ms(launch(entry, blocks, trial_rounds));
        const auto rounds =
            static_cast<std::uint32_t>(trial_rounds * std::clamp(std::ceil(wanted_ms / trial_ms), 1.0, 1e3));
        const auto operations = static_cast<double>(2 * peak_chains * blocks * block_ * rounds);
        return operations / shortest_ms(launch(entry, blocks, rounds)) / 1e6;
    }

private:
    Launch launch(PeakEntry entry, std::size_t blocks, std::uint32_t amount) const {
        return {.module = module_.get(),
                .entry = entry,
                .grid = {blocks, 1, 1},
                .block = {block_, 1, 1},
                .arguments = {{.kind = LaunchArgument::Kind::buffer, .buffer = buffer_.get()},
                              {.bytes = {reinterpret_cast<const char*>(&amount), sizeof amount}}}};
    }

    double shortest_ms(const Launch& launch) {
        constexpr int samples = 5;
        const std::unique_ptr<Sequence> sequence = device_.prepare({launch}, 1);
        double shortest = HUGE_VAL;
        for (int sample = 0; sample < samples; ++sample)
            shortest = std::min(shortest, sequence->run().value_or(HUGE_VAL));
        if (!std::isnormal(shortest)) throw DeviceError(Status::launch_error, "no launch could be timed");
        return shortest;
    }

    Device& device_;
    std::unique_ptr<Module> module_;
    std::size_t block_;
    std::size_t processors_;
    std::size_t bytes_ = 0;
    std::unique_ptr<Buffer> buffer_;
};

}  // namespace

NamedValues measure_peaks(DeviceContext& context, const Binary& binary) {
    context.begin(Step::Activity::loading);
    try {
        PeakMeter meter(context.device_for(Role::kernel), context.info().model, binary);
        NamedValues peaks{{bandwidth_note, meter.bandwidth()}, {fp32_peak_note, meter.arithmetic(peak_fp32)}};
        if (binary.entries.size() > peak_fp64)
            peaks.emplace_back(fp64_peak_note, meter.arithmetic(peak_fp64));
        return peaks;
    } catch (const OutOfMemory&) {
        return {};  // The job's arrays fill the device.
    }
}

}  // namespace tutti::detail
