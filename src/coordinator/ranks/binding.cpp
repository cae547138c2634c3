#include "coordinator/ranks/binding.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "coordinator/compiling/memory_slots.h"

namespace tutti::detail {
namespace {

/// Gives as many ranks as possible a GPU of their own, whichever GPUs each one sees.
class GpuMatching {
public:
    explicit GpuMatching(const std::vector<Hello>& hellos) : hellos_(hellos) {
        for (std::size_t rank = 0; rank < hellos.size(); ++rank) {
            std::set<std::string> contested;
            place(rank, contested);
        }
    }

    const DeviceInfo* gpu_of(std::size_t rank) const {
        for (const DeviceInfo& device : hellos_[rank].devices) {
            const auto owner = owners_.find(device.uuid);
            if (owner != owners_.end() && owner->second == rank) return &device;
        }
        return nullptr;
    }

private:
    bool place(std::size_t rank, std::set<std::string>& contested) {
        for (const DeviceInfo& device : hellos_[rank].devices) {
            if (device.is_gpu && owners_.emplace(device.uuid, rank).second) return true;
        }
        for (const DeviceInfo& device : hellos_[rank].devices) {
            if (device.is_gpu && contested.insert(device.uuid).second &&
                place(owners_.at(device.uuid), contested)) {
                owners_[device.uuid] = rank;
                return true;
            }
        }
        return false;
    }

    const std::vector<Hello>& hellos_;
    std::map<std::string, std::size_t> owners_;
};

bool sees_gpu(const Hello& hello) { return std::ranges::any_of(hello.devices, &DeviceInfo::is_gpu); }

void bind_devices(const std::vector<Hello>& hellos, Binding& binding) {
    if (hellos.size() == 1) {
        binding.ranks[0].devices = hellos[0].devices;
        return;
    }
    const GpuMatching matching(hellos);
    std::map<std::string, int> users;
    std::vector<std::size_t> surplus;
    for (std::size_t rank = 0; rank < hellos.size(); ++rank) {
        const DeviceInfo* chosen = matching.gpu_of(rank);
        for (const DeviceInfo& device : hellos[rank].devices) {
            if (!device.is_gpu &&
                (chosen == nullptr || (!chosen->is_gpu && users[device.uuid] < users[chosen->uuid]))) {
                chosen = &device;
            }
        }
        if (chosen != nullptr) {
            ++users[chosen->uuid];
            binding.ranks[rank].devices = {*chosen};
        } else if (sees_gpu(hellos[rank])) {
            surplus.push_back(rank);
        }
    }
    if (surplus.empty()) return;
    binding.warnings.push_back(fmt::format(
        "{} would share a GPU with another rank, and will only compile; for a GPU each, use `srun "
        "--gpus-per-task=1`, or --gres=gpu:N with mpirun; --compile-only says that this is meant",
        rank_list(surplus)));
}

void warn_of_unused_gpus(const std::vector<Hello>& hellos, Binding& binding) {
    std::set<std::string> seen;
    for (const Assign& assign : binding.ranks) {
        for (const DeviceInfo& device : assign.devices) seen.insert(device.uuid);
    }
    std::vector<const DeviceInfo*> unused;
    for (const Hello& hello : hellos) {
        for (const DeviceInfo& device : hello.devices) {
            if (device.is_gpu && seen.insert(device.uuid).second) unused.push_back(&device);
        }
    }
    if (unused.empty()) return;
    binding.warnings.push_back(fmt::format(
        "{} ({}) on {} is unused{}; start one rank for each GPU (--ntasks-per-node, or mpirun -n)",
        unused[0]->model.name, unused[0]->uuid, unused[0]->host,
        unused.size() > 1 ? fmt::format(", as are {} more GPUs", unused.size() - 1) : ""));
}

/// The ranks whose cores can do some compiling for this job.
std::vector<std::size_t> useful_ranks(const std::vector<Hello>& hellos, Binding& binding) {
    std::set<std::string> wanted;
    for (const Assign& assign : binding.ranks) {
        for (const DeviceInfo& device : assign.devices) wanted.insert(device.toolchain);
    }
    std::vector<std::size_t> useful;
    std::vector<std::size_t> idle;
    for (std::size_t rank = 0; rank < hellos.size(); ++rank) {
        const bool can_compile =
            std::ranges::any_of(hellos[rank].toolchains,
                                [&](const std::string& toolchain) { return wanted.contains(toolchain); });
        (can_compile || !binding.ranks[rank].devices.empty() ? useful : idle).push_back(rank);
    }
    if (!idle.empty() && !wanted.empty()) {
        binding.warnings.push_back(
            fmt::format("{} will be idle, with no device and no compiler that matches one; {}",
                        rank_list(idle), toolchain_matches()));
    }
    return useful;
}

/// Each core goes to one of the ranks that may use it, the least contested cores first.
void bind_cores(const std::vector<Hello>& hellos, const std::vector<std::size_t>& ranks, Binding& binding) {
    std::map<std::pair<std::string, std::uint32_t>, std::vector<std::size_t>> claims;
    for (const std::size_t rank : ranks) {
        for (const std::uint32_t cpu : hellos[rank].cpus) claims[{hellos[rank].host, cpu}].push_back(rank);
    }
    std::multimap<std::size_t, const std::vector<std::size_t>*> by_contest;
    std::map<std::string, std::uint32_t> used_on_host;
    for (const auto& [core, claimants] : claims) {
        by_contest.emplace(claimants.size(), &claimants);
        ++used_on_host[core.first];
    }
    std::vector<std::uint32_t> cores(hellos.size());
    for (const auto& [contest, claimants] : by_contest) {
        ++cores[std::ranges::min(*claimants, {}, [&](std::size_t rank) { return cores[rank]; })];
    }
    std::vector<std::size_t> pinned;
    for (const std::size_t rank : ranks) {
        binding.ranks[rank].compile_slots = std::max(cores[rank], 1U);
        const Hello& hello = hellos[rank];
        // Two hardware threads are one core on most machines.
        const bool is_narrow = hello.cpus.size() == 1 || (hello.cpus.size() == 2 && hello.host_cpus >= 16);
        if (is_narrow && used_on_host[hello.host] < hello.host_cpus) pinned.push_back(rank);
    }
    if (pinned.empty()) return;
    binding.warnings.push_back(
        fmt::format("{}: pinned to one core while others are free, so compiling will be slow; use `mpirun "
                    "--bind-to none` "
                    "or `srun --cpus-per-task=N`",
                    rank_list(pinned)));
}

/// Once for all the ranks that say the same.
void pass_on_warnings(const std::vector<Hello>& hellos, Binding& binding) {
    std::map<std::string, std::vector<std::size_t>> ranks_by_warning;
    for (std::size_t rank = 0; rank < hellos.size(); ++rank) {
        for (const std::string& warning : hellos[rank].warnings) ranks_by_warning[warning].push_back(rank);
    }
    for (const auto& [warning, ranks] : ranks_by_warning)
        binding.warnings.push_back(hellos.size() == 1 ? warning
                                                      : fmt::format("{}: {}", rank_list(ranks), warning));
}

}  // namespace

std::string rank_list(const std::vector<std::size_t>& ranks) {
    constexpr std::size_t shown = 8;
    std::string text = ranks.size() == 1 ? "rank" : "ranks";
    for (std::size_t k = 0; k < std::min(ranks.size(), shown); ++k) {
        text += fmt::format("{} {}", k == 0 ? "" : ",", ranks[k]);
    }
    return ranks.size() > shown ? fmt::format("{} and {} more", text, ranks.size() - shown) : text;
}

Binding bind_ranks(const std::vector<Hello>& hellos) {
    Binding binding;
    binding.ranks.resize(hellos.size());
    pass_on_warnings(hellos, binding);
    bind_devices(hellos, binding);
    warn_of_unused_gpus(hellos, binding);
    bind_cores(hellos, useful_ranks(hellos, binding), binding);
    fit_slots_to_memory(hellos, binding);
    return binding;
}

Binding bind_ranks_without_job(std::vector<Hello> hellos) {
    for (Hello& hello : hellos) {
        if (hello.devices.empty()) continue;
        const Backend first = hello.devices.front().model.backend;
        std::erase_if(hello.devices, [&](const DeviceInfo& device) { return device.model.backend != first; });
    }
    return bind_ranks(hellos);
}

std::string no_device_message(const std::vector<Hello>& hellos) {
    std::set<std::string> notes;
    for (const Hello& hello : hellos) {
        notes.insert(hello.notes.begin(), hello.notes.end());
        notes.insert(hello.warnings.begin(), hello.warnings.end());
    }
    std::string message = "no device was found";
    for (const std::string& note : notes) message += "\n  " + note;
    return message;
}

}  // namespace tutti::detail
