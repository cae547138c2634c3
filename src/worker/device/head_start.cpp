#include "worker/device/head_start.h"

#include <algorithm>
#include <cmath>

#include "backends/traits.h"
#include "program/baseline.h"

namespace tutti::detail {
namespace {

/// Each is held until the reference is done.
constexpr std::size_t most_previews = 256;
/// The reference's own time limit starts only once something waits for it.
constexpr double longest_head_start = 60;

bool is_unusable(const ReadyTask::Stored& program) { return program && program->binary.status != Status::ok; }

bool can_preview(const Job& job, const DeviceInfo& info) {
    // The reference would slow host code down.
    const Language language = source_of(job, Role::kernel, info.model.backend).language;
    return info.is_gpu && !is_host_code(language) && !is_under_tool(info.model.backend) &&
           time_is_only_objective(job) && job.search.strategy == "auto";
}

}  // namespace

void take_head_start(const Job& job, const DeviceInfo& info, std::uint32_t device, TaskBoard& board,
                     DeviceLink& link, Outbox& outbox, const std::stop_token& stop) {
    if (job.application || job.verify.reference_follows_trial) return;
    const ReadyTask first = board.await_helpers(device, stop);
    if (is_unusable(first.expected_from) || is_unusable(first.support)) return;
    Request preparation{.mode = Request::Mode::prepare,
                        .constants = first.constants,
                        .configurations = {{values_at(job.parameters, first.task.points.front())}}};
    if (first.expected_from) preparation.expected_from = {{}, first.expected_from->binary};
    if (first.support) preparation.support = first.support->binary;

    DeviceAnswer answer = link.evaluate(preparation);
    std::set<TaskId> shown;
    const double deadline = steady_seconds() + std::min(longest_head_start, job.measure.reference_timeout);
    while (can_preview(job, info) && shown.size() < most_previews && steady_seconds() < deadline) {
        const auto* latest = std::get_if<Outcome>(&answer);
        if (latest == nullptr || !latest->awaits_reference) return;
        const std::optional<ReadyTask> trial = board.peek(device, first.task.campaign, shown, stop);
        if (!trial) {
            answer = link.evaluate(preparation);
            continue;
        }
        shown.insert(trial->task.id);
        if (is_unusable(trial->programs.front())) {
            outbox.to_coordinator(Previewed{trial->task.id, not_measured});
            continue;
        }
        answer = link.evaluate({.mode = Request::Mode::preview,
                                .constants = trial->constants,
                                .configurations = {{values_at(job.parameters, trial->task.points.front()),
                                                    trial->programs.front()->binary}}});
        const auto* outcome = std::get_if<Outcome>(&answer);
        if (outcome != nullptr && std::isfinite(outcome->measurements.front().time_ms)) {
            outbox.to_coordinator(Previewed{trial->task.id, outcome->measurements.front().time_ms,
                                            trial->programs.front()->binary.compile_ms});
        }
    }
}

}  // namespace tutti::detail
