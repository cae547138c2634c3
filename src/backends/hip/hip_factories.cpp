#include "backends/factories.h"
#include "backends/gpu/gpu_device.h"
#include "backends/gpu/signature_probe.h"
#include "backends/hip/hip_driver.h"
#include "backends/hip/hip_guest.h"
#include "backends/hip/hip_module.h"
#include "backends/hip/hiprtc_compiler.h"

namespace tutti::detail {
namespace {

class HipDevice final : public gpu::GpuDevice {
public:
    HipDevice() : GpuDevice(hip::driver(), Backend("hip")) {}

    std::unique_ptr<Module> load(const Binary& binary) override {
        return std::make_unique<hip::HipModule>(binary, stream());
    }
};

std::unique_ptr<Device> open_hip_device(const DeviceInfo& info, Language /*language*/) {
    hip::select_device(info);
    return std::make_unique<HipDevice>();
}

}  // namespace

BackendFactories hip_factories() {
    static const Inspector inspector = gpu::inspector_with(hip::resources_in);
    return {.list_devices = hip::list_visible_devices,
            .open_device = open_hip_device,
            .make_compiler = [](Language, const std::string&) { return hip::make_hiprtc_compiler(); },
            .identify_compilers = [](Language) { return hip::identify_hiprtc(); },
            .inspector = &inspector,
            .open_guest = hip::open_hip_guest};
}

}  // namespace tutti::detail
