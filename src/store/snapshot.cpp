#include "store/snapshot.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "store/file_kind.h"
#include "store/format.h"
#include "store/h5_archive.h"
#include "store/h5_draft.h"
#include "store/packed_campaigns.h"
#include "store/trial_table.h"
#include "store/validate.h"

// The layout of the HDF5 file, as docs/results-format.md gives it. `file` is a Writer or a Reader.
// All that version 2 added is left out while it is empty, so a file of version 1 reads the same way.

namespace tutti::detail {
namespace {

constexpr const char* format_name = "tutti results";
constexpr const char* packed_name = "packed_campaigns";

void notes_layout(const auto& file, auto& notes) {
    if (file.has("notes", notes)) file.pairs("notes", notes);
}

void job_layout(const auto& file, auto& job) {
    file.attribute("path", job.path);
    file.attribute("text", job.text);
    file.attribute("kernel_name", job.kernel_name);
    file.attribute("verification", job.verification);
    file.attribute("cold_cache", job.cold_cache);
    file.pairs("sources", job.sources);
    file.pairs("fingerprint", job.fingerprint);
    notes_layout(file, job.notes);
}

void run_layout(const auto& file, auto& run) {
    file.attribute("state", run.state);
    file.attribute("started_unix", run.started_unix);
    file.attribute("started_s", run.started_s);
    file.attribute("ended_s", run.ended_s);
    file.attribute("time_limit_s", run.time_limit_s);
    file.attribute("ranks", run.ranks);
    file.attribute("compile_slots", run.compile_slots);
    file.pairs("environment", run.environment);
    notes_layout(file, run.notes);
}

void model_layout(const auto& file, auto& model) {
    file.attribute("backend", model.backend);
    file.attribute("device", model.name);
    file.attribute("architecture", model.architecture);
    file.pairs("device_attributes", model.attributes);
}

void device_layout(const auto& file, auto& device) {
    model_layout(file, device.info.model);
    file.attribute("uuid", device.info.uuid);
    file.attribute("host", device.info.host);
    file.attribute("rank", device.info.rank);
    file.attribute("ordinal", device.info.ordinal);
    file.attribute("is_gpu", device.info.is_gpu);
    file.attribute("driver", device.info.driver);
    file.attribute("compiler", device.info.compiler);
    file.attribute("toolchain", device.info.toolchain);
    file.attribute("flag", device.flag);
    notes_layout(file, device.notes);
}

void campaign_info_layout(const auto& file, auto& info) {
    model_layout(file, info.model);
    file.attribute("compiler", info.compiler);
    file.attribute("strategy", info.strategy);
    file.attribute("seed", info.seed);
    file.attribute("space_size", info.space_size);
    file.attribute("planned", info.planned);
    file.pairs("constants", info.constants);
    h5::list(file, "listed_constants", info.listed_constants);
    h5::list(file, "problem_size", info.problem_size);
    h5::list(file, "metrics", info.metrics);
    h5::list(file, "baseline", info.baseline);
    file.numbered("parameters", info.parameters, [](const auto& group, auto& parameter) {
        group.attribute("name", parameter.name);
        group.values(parameter.values);
    });
    const auto objectives = file.child("objectives");
    objectives.size_by("name", info.objectives);
    objectives.column("name", info.objectives, &Objective::name);
    objectives.column("maximize", info.objectives, &Objective::maximize);
    notes_layout(file, info.notes);
}

void final_layout(const auto& file, const CampaignRecord& info, auto& round) {
    file.attribute("trials_seen", round.trials_seen);
    h5::trial_table(file, info, round.entries);
    notes_layout(file, round.notes);
}

void drift_layout(const auto& file, auto& samples) {
    file.size_by("device", samples);
    file.column("device", samples, &DriftSample::device);
    file.column("at_s", samples, &DriftSample::at_s);
    file.column("time_ms", samples, &DriftSample::time_ms);
    file.column("ratio", samples, &DriftSample::ratio);
}

void campaign_layout(const auto& file, auto& campaign) {
    campaign_info_layout(file, campaign.info);
    h5::search_table(file, campaign.info, campaign.trials);
    final_layout(file.child("leaders"), campaign.info, campaign.leaders);
    final_layout(file.child("portability"), campaign.info, campaign.portability);
    drift_layout(file.child("drift"), campaign.drift);
    h5::attempt_table(file.child("attempts"), campaign.info, campaign.attempts);
}

void attachments_layout(const h5::Writer& file, const std::map<std::string, std::string>& attachments) {
    std::size_t number = 0;
    for (const auto& [name, bytes] : attachments) {
        const h5::Writer group = file.child(std::to_string(number++));
        group.attribute("name", name);
        group.numbers<std::uint8_t>("bytes", bytes.size(),
                                    [&bytes = bytes](std::size_t k) { return bytes[k]; });
    }
}

void attachments_layout(const h5::Reader& file, std::map<std::string, std::string>& attachments) {
    for (std::size_t number = 0, count = file.group().child_count(); number < count; ++number) {
        const h5::Reader group = file.child(std::to_string(number));
        std::string& bytes = attachments[group.group().read_text("name")];
        bytes.resize(group.group().rows_of("bytes"));
        group.numbers<std::uint8_t>("bytes", bytes.size(), [&](std::size_t k, std::uint8_t byte) {
            bytes[k] = static_cast<char>(byte);
        });
    }
}

/// Many small campaigns are mostly alike, and HDF5 takes some 300 bytes for each column. A file of a few
/// campaigns shares nothing, because programs that walk a file visit a shared part only once.
void write_campaigns(h5::FileSink& root, const std::vector<Campaign>& campaigns) {
    constexpr std::size_t most_unshared = 64;
    h5::FileSink parent = root.create_group("campaigns", campaigns.size());
    h5::Draft::Written written;
    for (std::size_t k = 0; k < campaigns.size(); ++k) {
        const std::string name = std::to_string(k);
        if (campaigns.size() <= most_unshared) {
            campaign_layout(h5::Writer(parent.create(name)), campaigns[k]);
            continue;
        }
        const auto draft = std::make_shared<h5::Draft>();
        campaign_layout(h5::Writer(draft), campaigns[k]);
        h5::FileSink group = parent.create_group(name, draft->child_count());
        draft->write_into(group, "/campaigns/" + name, written);
    }
}

void read_campaigns(const h5::Reader& file, std::vector<Campaign>& campaigns) {
    file.numbered("campaigns", campaigns,
                  [](const h5::Reader& group, Campaign& campaign) { campaign_layout(group, campaign); });
}

void packed_layout(const auto& file, auto& packed) {
    file.attribute("size", packed.size);
    h5::list(file, "deflated", packed.deflated);
}

/// Empty if there are none, or if someone has edited the file, and so perhaps only its groups.
PackedCampaigns read_packed(const h5::Reader& file, bool is_sealed) {
    PackedCampaigns packed;
    if (is_sealed && file.has(packed_name, packed)) packed_layout(file.child(packed_name), packed);
    return packed;
}

bool holds_campaigns(const std::string& path, const PackedCampaigns& packed) {
    bool holds = false;
    try {
        h5::read_file(path, [&](const h5::Group& root, bool is_sealed) {
            holds = read_packed(h5::Reader(root.open(".")), is_sealed) == packed;
        });
    } catch (const std::runtime_error&) {
        return false;
    }
    return holds;
}

/// All but the campaigns.
void results_layout(const auto& file, auto& results) {
    job_layout(file.child("job"), results.job);
    file.numbered("runs", results.runs, [](const auto& group, auto& run) { run_layout(group, run); });
    file.numbered("devices", results.devices,
                  [](const auto& group, auto& device) { device_layout(group, device); });
    if (file.has("attachments", results.attachments))
        attachments_layout(file.child("attachments"), results.attachments);
}

void ids_layout(const auto& file, auto& ids) {
    file.attribute("id", ids.id);
    file.attribute("supersedes_journal", ids.supersedes);
}

/// In the file, ids are implied by position.
void restore_ids(Results& results) {
    for (std::uint32_t id = 0; id < results.runs.size(); ++id) results.runs[id].id = id;
    for (std::uint32_t id = 0; id < results.devices.size(); ++id) results.devices[id].id = id;
    for (std::uint32_t id = 0; id < results.campaigns.size(); ++id) {
        Campaign& campaign = results.campaigns[id];
        campaign.info.id = campaign.leaders.campaign = campaign.portability.campaign = id;
        campaign.portability.kind = Final::Kind::portability;
        for (auto* trials : {&campaign.trials, &campaign.leaders.entries, &campaign.portability.entries}) {
            for (Trial& trial : *trials) trial.campaign = id;
        }
        for (DriftSample& sample : campaign.drift) sample.campaign = id;
        for (Attempt& attempt : campaign.attempts) attempt.campaign = id;
    }
}

void check_format(const h5::Reader& file) {
    if (!file.group().has_attribute("format") || file.group().read_text("format") != format_name) {
        throw InputError("it is an HDF5 file, but not a tutti results file");
    }
    std::uint32_t version = 0;
    file.attribute("format_version", version);
    require_readable_version(version);
}

}  // namespace

void write_snapshot(const std::string& path, const Results& results, const SnapshotIds& ids,
                    const std::string& earlier_path) {
    const PackedCampaigns packed = pack_campaigns(results.campaigns);
    const bool keeps_campaigns = !packed.deflated.empty() && holds_campaigns(earlier_path, packed);
    const auto fill = [&](const std::shared_ptr<h5::FileSink>& root) {
        const h5::Writer file(root);
        file.attribute("format", std::string(format_name));
        file.attribute("format_version", format_version);
        ids_layout(file, ids);
        results_layout(file, results);
        if (keeps_campaigns) return;
        write_campaigns(*root, results.campaigns);
        if (!packed.deflated.empty()) packed_layout(file.child(packed_name), packed);
    };
    if (!keeps_campaigns) return h5::write_file(path, fill);
    std::filesystem::copy_file(earlier_path, path);
    std::filesystem::permissions(path, std::filesystem::perms::owner_write,
                                 std::filesystem::perm_options::add);
    h5::rewrite_file(path, {"campaigns", packed_name}, fill);
}

SnapshotIds read_snapshot(const std::string& path, Results* results) {
    if (::access(path.c_str(), R_OK) != 0)
        throw InputError(fmt::format("cannot read: {}", std::strerror(errno)));
    if (kind_of_file(path) == FileKind::json_or_gzip) {
        throw InputError(
            "it is JSON or gzip data, not a tutti results file; `tutti import` converts other tuners' "
            "results");
    }
    SnapshotIds ids;
    try {
        h5::read_file(path, [&](const h5::Group& root, bool is_sealed) {
            const h5::Reader file(root.open("."));
            check_format(file);
            ids_layout(file, ids);
            if (results == nullptr) return;
            results_layout(file, *results);
            const PackedCampaigns packed = read_packed(file, is_sealed);
            if (packed.deflated.empty()) return read_campaigns(file, results->campaigns);
            unpack_campaigns(packed, *results);
        });
    } catch (const InputError&) {
        throw;
    } catch (const std::runtime_error& error) {
        throw InputError(
            fmt::format("it is truncated, damaged or not a tutti results file ({})", error.what()));
    }
    if (results != nullptr) {
        restore_ids(*results);
        validate(*results);
    }
    return ids;
}

}  // namespace tutti::detail
