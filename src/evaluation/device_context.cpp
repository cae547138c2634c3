#include "evaluation/device_context.h"

#include <algorithm>

#include "backends/traits.h"

namespace tutti::detail {
namespace {

/// Each block takes nearly all the shared memory that one can have, and there are several for each processor.
Launch spoiling_launch(Module& support, const DeviceModel& model) {
    constexpr std::int64_t drivers_share = 1024;
    const auto bytes = static_cast<std::size_t>(std::clamp<std::int64_t>(
        model.attribute("max_shared_memory_per_block_optin") - drivers_share, 4, 256 << 10));
    const auto words = static_cast<std::uint32_t>(bytes / 4);
    const auto processors =
        static_cast<std::size_t>(std::max<std::int64_t>(model.attribute("multiprocessors"), 1));
    Launch launch{.module = &support,
                  .entry = support_spoil_shared,
                  .grid = {4 * processors, 1, 1},
                  .block = {256, 1, 1},
                  .arguments = {{.bytes = {reinterpret_cast<const char*>(&words), sizeof words}}}};
    if (traits_of(model.backend).languages.front().memory.has_dynamic_shared_memory) {
        launch.shared_bytes = bytes;
    } else {
        launch.arguments.push_back({.kind = LaunchArgument::Kind::local, .local_bytes = bytes});
    }
    return launch;
}

}  // namespace

DeviceContext::DeviceContext(const Job& job, DeviceInfo info, OpenDevices devices, Announce announce)
    : job_(job),
      info_(std::move(info)),
      announce_(std::move(announce)),
      device_(std::move(devices.tested)),
      host_(std::move(devices.host)) {}

Device& DeviceContext::device_for(Role role) {
    return role != Role::kernel && backend_of(language_of(role)) == cpu_backend() ? *host_ : *device_;
}

void DeviceContext::load_support(const Binary& binary) {
    if (support_) return;
    support_ = device_->load(binary);
    device_->use_support(*support_);
    comparer_ = std::make_unique<DeviceComparer>(*device_, *support_);
}

void DeviceContext::flush_cache() {
    if (!flush_buffers_[1]) {
        // OpenCL drivers often report a smaller cache than the last level.
        const std::size_t size =
            std::clamp<std::int64_t>(2 * info_.model.attribute("l2_cache"), 64 << 20, 512 << 20);
        for (auto& buffer : flush_buffers_) buffer = device_->allocate({size, 0, size});
        flush_buffers_[0]->write(std::string(size, '\1'));
    }
    flush_buffers_[1]->copy_from(*flush_buffers_[0]);
}

void DeviceContext::spoil_shared_memory() {
    if (!support_ || !can_spoil_) return;
    try {
        if (!spoiler_) spoiler_ = device_->prepare({spoiling_launch(*support_, info_.model)}, 1);
        spoiler_->run();
    } catch (const DeviceError& error) {
        // A driver that refuses this launch must not cost a configuration.
        if (error.status() != Status::launch_error) throw;
        can_spoil_ = false;
    }
}

void DeviceContext::begin(Step::Activity activity, unsigned launches) {
    const MeasureSettings& limits = job_.measure;
    const bool runs_baseline = activity == Step::Activity::computing_expected && !job_.verify.reference;
    double seconds = limits.reference_timeout;
    if (activity == Step::Activity::loading) seconds = limits.compile_timeout;
    if (activity == Step::Activity::running || activity == Step::Activity::experimenting || runs_baseline)
        seconds = limits.run_timeout;
    begin_within(seconds * launches, activity);
}

void DeviceContext::begin_within(double seconds, Step::Activity activity) {
    activity_ = activity;
    announce_({activity, position_, seconds});
}

}  // namespace tutti::detail
