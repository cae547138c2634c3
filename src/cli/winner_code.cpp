#include "cli/winner_code.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

#include "backends/compiler.h"
#include "core/process.h"
#include "report/export/stored_job.h"

namespace tutti::detail {
namespace {

TimedProgram winning_program(const Results& results, const CampaignRecord& campaign, const Point& winner,
                             const char* wanted) {
    const BackendTraits* backend = find_backend(name_of(campaign.model.backend));
    if (backend == nullptr || backend->disassembler.empty()) {
        const auto has_code = [](const BackendTraits& one) { return !one.disassembler.empty(); };
        throw InputError(fmt::format("these results have no {}: that is for kernels tuned with {}", wanted,
                                     backend_titles(has_code)));
    }
    const NamedValues configuration = values_at(campaign.parameters, winner);
    std::optional<TimedProgram> timed = stored_program(results, campaign, configuration);
    if (!timed) timed = program_of(results, stored_job(results), campaign, configuration);
    if (!timed || is_host_code(timed->program.language))
        throw InputError(fmt::format("the results hold no kernel of this winner, so there is no {}", wanted));
    return std::move(*timed);
}

std::unique_ptr<Compiler> compiler_for_winner(const CampaignRecord& campaign, const Program& program) {
    const auto here = identify_compilers(program.language, compiler_of(campaign, program.language));
    if (std::ranges::count(here, program.toolchain, &CompilerIdentity::toolchain) == 0)
        warn(fmt::format("this machine lacks {}, so the code may differ from what was timed",
                         program.toolchain));
    return make_compiler(program.language, program.toolchain);
}

std::string disassembled(const BackendTraits& backend, const std::string& code) {
    const TemporaryFolder folder;
    ChildSetup setup{backend.disassembler};
    setup.command.push_back(folder.path() + "/winner");
    write_file(setup.command.back(), code);
    constexpr double most_seconds = 120;
    CommandResult result = run_command(setup, most_seconds);
    if (result.succeeded) return std::move(result.output);
    throw std::runtime_error(fmt::format("{} {}; it comes with the {} toolkit, and must be on the path\n{}",
                                         setup.command.front(), result.ending, backend.title, result.errors));
}

}  // namespace

std::string winner_ptx(const Results& results, const CampaignRecord& campaign, const Point& winner) {
    const Program program = winning_program(results, campaign, winner, "PTX").program;
    std::string text = compiler_for_winner(campaign, program)->assembly(program);
    if (text.empty()) throw InputError(campaign.compiler + " gives tutti no PTX; try --sass");
    return text;
}

std::string winner_sass(const Results& results, const CampaignRecord& campaign, const Point& winner) {
    TimedProgram timed = winning_program(results, campaign, winner, "SASS");
    if (timed.binary.image.empty())
        timed.binary = compiler_for_winner(campaign, timed.program)->compile(timed.program);
    if (timed.binary.status != Status::ok) throw std::runtime_error(timed.binary.message);
    const BackendTraits& backend = traits_of(campaign.model.backend);
    const std::string& image = timed.binary.image;
    // A plain binary needs no compiler on this machine.
    if (image.starts_with(ELFMAG)) return disassembled(backend, image);
    std::string text;
    for (const std::string& code : make_compiler(timed.program.language)->machine_code(image))
        text += disassembled(backend, code);
    return text;
}

}  // namespace tutti::detail
