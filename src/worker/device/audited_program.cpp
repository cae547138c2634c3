#include "worker/device/audited_program.h"

#include "bundle/timed_program.h"

namespace tutti::detail {

void send_audited_program(const Job& job, const DeviceInfo& device, const ReadyTask& ready,
                          const Measurement& measurement, const ProgramMaker& maker, Outbox& outbox) {
    if (ready.task.kind != Task::Kind::audit || measurement.status != Status::ok || job.application) return;
    const NamedValues configuration = values_at(job.parameters, ready.task.points[0]);
    TimedProgram timed{
        program_to_ship(maker, job, ready.constants, configuration, device.model, device.toolchain)};
    if (!timed.program.fault.empty()) return;
    if (!is_host_code(timed.program.language)) timed.binary = ready.programs[0]->binary;
    CampaignNotes message{ready.task.campaign};
    message.notes = {{program_note(configuration), attach_program(message.attachments, timed)}};
    outbox.to_coordinator(std::move(message));
}

}  // namespace tutti::detail
