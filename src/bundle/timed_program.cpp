#include "bundle/timed_program.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/hash.h"
#include "store/record_archive.h"

namespace tutti::detail {
namespace {

/// Part of the formats of both results and bundles. Another layout needs another kind of attachment.
struct ProgramLayout {
    TimedProgram timed;
    std::string image_name;

    template <class Archive>
    void serialize(Archive& archive) {
        Program& program = timed.program;
        archive(program.language, program.name, program.source, program.options, program.functions,
                program.architecture, program.toolchain, image_name, timed.binary.entries,
                timed.binary.cooperative_entries, timed.is_rebuilt);
    }
};

std::string attach(Attachments& attachments, const std::string& kind, const std::string& bytes) {
    return attachments.try_emplace(kind + " " + hash_of(bytes), bytes).first->first;
}

const std::string& attached(const Attachments& attachments, const std::string& name) {
    const auto found = attachments.find(name);
    if (found == attachments.end() || !name.ends_with(hash_of(found->second)))
        throw InputError(fmt::format("the attachment '{}' is missing or damaged", name));
    return found->second;
}

}  // namespace

Program program_to_ship(const ProgramMaker& maker, const Job& job, const NamedValues& constants,
                        const NamedValues& configuration, const DeviceModel& device,
                        const std::string& toolchain) {
    if (is_host_code(source_of(job, Role::kernel, device.backend).language))
        return maker.stand_alone(constants, configuration, device);
    return maker.make(Role::kernel, constants, configuration, device, toolchain);
}

std::string attach_program(Attachments& attachments, const TimedProgram& timed) {
    const std::string& image = timed.binary.image;
    std::string bytes;
    codec::Output archive(bytes);
    archive(ProgramLayout{timed, image.empty() ? "" : attach(attachments, "binary", image)});
    return attach(attachments, "program", bytes);
}

TimedProgram attached_program(const Attachments& attachments, const std::string& name) {
    auto stored = codec::decode<ProgramLayout>(attached(attachments, name), codec::Lengths::leb128);
    if (!stored.image_name.empty()) stored.timed.binary.image = attached(attachments, stored.image_name);
    return std::move(stored.timed);
}

std::string program_note(NamedValues configuration) {
    // Merged campaigns may list their parameters in different orders.
    std::ranges::sort(configuration);
    return "program " + hash_of(to_text(configuration)).substr(0, 16);
}

std::optional<TimedProgram> stored_program(const Results& results, const CampaignRecord& campaign,
                                           const NamedValues& configuration) {
    const Value* name = find_value(campaign.notes, program_note(configuration));
    if (name == nullptr) return std::nullopt;
    return attached_program(results.attachments, to_text(*name));
}

}  // namespace tutti::detail
