#include "evaluation/device_context.h"

#include <algorithm>

#include "backends/traits.h"

namespace tutti::detail {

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

void DeviceContext::begin(Step::Activity activity, unsigned launches) {
    const MeasureSettings& limits = job_.measure;
    const bool runs_baseline = activity == Step::Activity::computing_expected && !job_.verify.reference;
    double seconds = limits.reference_timeout;
    if (activity == Step::Activity::loading) seconds = limits.compile_timeout;
    if (activity == Step::Activity::running || runs_baseline) seconds = limits.run_timeout;
    begin_within(seconds * launches, activity);
}

void DeviceContext::begin_within(double seconds, Step::Activity activity) {
    activity_ = activity;
    announce_({activity, position_, seconds});
}

}  // namespace tutti::detail
