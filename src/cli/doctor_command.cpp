#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "cli/device_options.h"
#include "cli/doctor_checks.h"
#include "cluster/mpi_library.h"
#include "cluster/rank_process.h"
#include "core/version.h"
#include "protocol/node.h"
#include "store/writer_lock.h"
#include "tuning/run_loop.h"

namespace tutti::detail {
namespace {

/// Each distinct line once, with the ranks that said it.
class RankLines {
public:
    void add(const std::string& line, std::size_t rank) {
        auto known = std::ranges::find(lines_, line, &Line::first);
        if (known == lines_.end()) known = lines_.insert(known, {line, {}});
        if (known->second.empty() || known->second.back() != rank) known->second.push_back(rank);
    }

    void print(std::string_view label, const std::vector<Hello>& hellos) const {
        for (const auto& [line, ranks] : lines_) {
            const std::string where =
                fmt::format("{} (on {}{}): ", rank_list(ranks), hellos[ranks.front()].host,
                            hellos[ranks.front()].host == hellos[ranks.back()].host ? "" : " and others");
            fmt::print("{:6}{}{}\n", label, ranks.size() == hellos.size() ? "" : where, line);
        }
    }

private:
    using Line = std::pair<std::string, std::vector<std::size_t>>;
    std::vector<Line> lines_;
};

RunEnding examine_ranks(Transport& transport, const std::string& probe_results) {
    std::vector<std::string> general_faults;
    const WarningScope gather([&](std::string_view fault) { general_faults.emplace_back(fault); });
    std::optional<WriterLock> lock;
    try {
        lock.emplace(ResultPaths(probe_results));
    } catch (const InputError& error) {
        warn(
            fmt::format("results cannot be written here ({}); choose another folder for them", error.what()));
    }
    const std::vector<Hello> hellos = greet(transport, std::nullopt);
    const Binding binding = bind_ranks_without_job(hellos);
    for (const std::string& warning : binding.warnings) warn(warning);
    if (std::ranges::all_of(hellos, [](const Hello& hello) { return hello.devices.empty(); }))
        warn("no rank has a device; the notes say why");
    for (Rank rank = 0; rank < transport.ranks(); ++rank) transport.send(rank, binding.ranks[rank]);
    const std::vector<Hello> findings = await_hellos(transport);

    RankLines sound;
    RankLines notes;
    RankLines faults;
    bool has_faults = !general_faults.empty();
    for (std::size_t rank = 0; rank < hellos.size(); ++rank) {
        const Hello& found = findings[rank];
        for (const std::string& line : found.notes) sound.add(line, rank);
        for (const std::string& line : hellos[rank].notes) notes.add(line, rank);
        std::vector<std::string> own_faults = found.warnings;
        if (!found.notes.empty() && found.notes.front() != version_line())
            own_faults.emplace_back("this tutti is not rank 0's; start the same program on every node");
        for (const std::string& line : own_faults) faults.add(line, rank);
        has_faults |= !own_faults.empty();
    }
    fmt::print("{:6}{} rank{}; built with {}\n", "ok", hellos.size(), hellos.size() == 1 ? "" : "s",
               mpi_library().name);
    sound.print("ok", hellos);
    notes.print("note", hellos);
    faults.print("FAULT", hellos);
    for (const std::string& fault : general_faults) fmt::print("{:6}{}\n", "FAULT", fault);
    return has_faults ? RunEnding{Ending::failed, "there are faults to mend"} : RunEnding{};
}

const Command doctor_command{
    "doctor", "Check MPI, drivers, compilers, binding, scratch space and locks on every rank",
    "  tutti doctor\n  tutti doctor --thorough > report.txt\n  srun --nodes=2 --gpus-per-task=1 "
    "--ntasks-per-node=4 tutti doctor --folder "
    "/scratch/results",
    [](Options& options) -> Command::Action {
        const auto folder = std::make_shared<std::string>(".");
        const auto is_thorough = std::make_shared<bool>();
        const auto devices = std::make_shared<Devices>();
        options.add("--folder", folder.get(), "Where results will be written; default: the current folder");
        options.add("--thorough", is_thorough.get(),
                    "Also run kernels that are wrong, crash and hang, to test the backend");
        add_device_options(options, *devices);
        return [=] {
            const std::string probe_results =
                (std::filesystem::path(*folder) / ".tutti-doctor").lexically_normal();
            return run_on_all_ranks(
                {[&](Rank, Outbox& outbox) {
                     return start_examiner(filter_of(*devices), probe_results, *is_thorough, outbox);
                 },
                 [&](Transport& transport) { return examine_ranks(transport, probe_results); }});
        };
    }};

}  // namespace
}  // namespace tutti::detail
