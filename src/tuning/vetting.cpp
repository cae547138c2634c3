#include "tuning/vetting.h"

#include <algorithm>
#include <chrono>

#include "coordinator/ranks/fleet.h"
#include "job/problem.h"

namespace tutti::detail {
namespace {

struct VettedModel {
    DeviceInfo device;
    std::vector<Problem> problems;
    bool is_compiled_here = false;
};

std::vector<VettedModel> models_to_vet(const Plan& plan, const Binding& binding, const Hello& own) {
    std::vector<VettedModel> models;
    for (const Assign& assign : binding.ranks) {
        for (const DeviceInfo& device : assign.devices) {
            const auto is_alike = [&](const VettedModel& known) {
                return same_model(known.device.model, device.model);
            };
            if (std::ranges::any_of(models, is_alike) || unsupported_reason(plan.job, device.model)) continue;
            models.push_back({device, plan.problems(plan.job, device.model),
                              std::ranges::count(own.toolchains, device.toolchain) > 0});
        }
    }
    return models;
}

}  // namespace

Vetting::Vetting(const Plan& plan, const Binding& binding, const Hello& own, const TuningSettings& settings) {
    if (!settings.vet) return;
    done_ =
        std::async(std::launch::async, [this, &plan, &settings, models = models_to_vet(plan, binding, own)] {
            const WarningScope scope([this](std::string_view message) { warnings_.emplace_back(message); });
            for (const VettedModel& model : models)
                settings.vet(plan.job, model.device, model.problems, model.is_compiled_here);
        });
}

bool Vetting::is_running() const {
    return done_.valid() && done_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

void Vetting::finish() {
    if (!done_.valid()) return;
    done_.wait();
    for (const std::string& message : warnings_) warn(message);
    done_.get();
}

}  // namespace tutti::detail
