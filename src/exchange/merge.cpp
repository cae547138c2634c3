#include "exchange/merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "core/error.h"
#include "core/hash.h"
#include "exchange/campaign_builder.h"
#include "exchange/export_rows.h"
#include "store/note_names.h"
#include "store/outside_rows.h"

namespace tutti::detail::exchange {
namespace {

void require_same(const std::string& what, const std::string& earlier, const std::string& later) {
    if (earlier != later) throw InputError(fmt::format("{} is '{}', not '{}'", what, later, earlier));
}

void check_same_job(const JobRecord& earlier, const JobRecord& later) {
    std::map<std::string, std::pair<std::string, std::string>> hashes;
    for (const auto& [name, hash] : earlier.fingerprint) hashes[name].first = hash;
    for (const auto& [name, hash] : later.fingerprint) hashes[name].second = hash;
    std::string changed;
    for (const auto& [name, pair] : hashes) {
        // Another value of a constant is another problem, which gets a campaign of its own.
        const bool is_shared_constant =
            name.starts_with("constant ") && !pair.first.empty() && !pair.second.empty();
        if (pair.first != pair.second && !is_shared_constant) append_item(changed, name);
    }
    const auto cache_mode = [](const JobRecord& job) { return job.cold_cache ? "cold" : "warm"; };
    require_same("the cache mode", cache_mode(earlier), cache_mode(later));
    if (!changed.empty()) throw InputError("the jobs differ in " + changed);
    if (!earlier.kernel_name.empty() && !later.kernel_name.empty()) {
        require_same("the kernel", earlier.kernel_name, later.kernel_name);
    }
}

bool same_model(const DeviceModel& a, const DeviceModel& b) {
    return a.backend == b.backend && a.name == b.name;
}

bool same_campaign(const CampaignRecord& a, const CampaignRecord& b) {
    // A constant that only one job has cannot matter to the kernel, since the fingerprints agree.
    const auto agrees = [&](const auto& constant) {
        const Value* other = find_value(b.constants, constant.first);
        return other == nullptr || same_value(*other, constant.second);
    };
    return same_model(a.model, b.model) && a.problem_size == b.problem_size &&
           std::ranges::all_of(a.constants, agrees);
}

std::string parameter_names(const CampaignRecord& campaign) {
    std::set<std::string> names;
    for (const Parameter& parameter : campaign.parameters) names.insert(parameter.name);
    std::string list;
    for (const std::string& name : names) append_item(list, name);
    return list;
}

/// As with results, the earlier of two with one name stands.
void merge_notes(NamedValues& notes, const NamedValues& later) {
    for (const auto& note : later) {
        if (find_value(notes, note.first) == nullptr) notes.push_back(note);
    }
}

void merge_attachments(Results& results, Results& other, const std::string& path) {
    results.attachments.merge(other.attachments);
    for (const auto& [name, bytes] : other.attachments) {
        if (bytes == results.attachments.at(name)) continue;
        warn(fmt::format("{}: its attachment '{}' differs, and the earlier one is kept", path, name));
    }
}

double end_of_clock(const Results& results) {
    double end = 0;
    for (const RunRecord& run : results.runs) end = std::max({end, run.started_s, run.ended_s});
    for (const Campaign& campaign : results.campaigns) {
        for (const Trial& trial : campaign.trials) end = std::max(end, trial.finished_s);
    }
    return end;
}

/// Returns the id in `results` of each of the devices.
std::vector<std::uint32_t> merge_devices(Results& results, std::vector<DeviceRecord> devices) {
    std::vector<std::uint32_t> ids;
    const std::size_t known = results.devices.size();
    for (DeviceRecord& device : devices) {
        const auto last = results.devices.begin() + known;
        const auto same = std::find_if(results.devices.begin(), last, [&](const DeviceRecord& other) {
            return other.info.uuid == device.info.uuid && same_model(other.info.model, device.info.model) &&
                   other.info.driver == device.info.driver && other.flag == device.flag;
        });
        device.id = same == last ? results.devices.size() : same->id;
        ids.push_back(device.id);
        if (same == last) {
            results.devices.push_back(std::move(device));
        } else {
            merge_notes(same->notes, device.notes);
        }
    }
    return ids;
}

void renumber(Campaign& campaign, std::uint32_t id, const std::vector<std::uint32_t>& devices,
              double later_s) {
    campaign.info.id = campaign.leaders.campaign = campaign.portability.campaign = id;
    for (auto* trials : {&campaign.trials, &campaign.leaders.entries, &campaign.portability.entries}) {
        for (Trial& trial : *trials) {
            trial.campaign = id;
            trial.device = devices.at(trial.device);
            trial.finished_s += later_s;
        }
    }
    for (DriftSample& sample : campaign.drift) {
        sample = {id, devices.at(sample.device), sample.at_s + later_s, sample.time_ms, sample.ratio};
    }
    for (Attempt& attempt : campaign.attempts) attempt.campaign = id;
}

/// Restates the points and metrics of one campaign in the lists of another, which gains what it lacks.
class Translation {
public:
    Translation(const CampaignRecord& from, const CampaignRecord& to, CampaignBuilder& builder) {
        for (std::size_t p = 0; p < to.parameters.size(); ++p) {
            const auto source = std::ranges::find(from.parameters, to.parameters[p].name, &Parameter::name);
            auto& [parameter, positions] = sources_.emplace_back();
            parameter = source - from.parameters.begin();
            for (const Value& value : source->values) positions.push_back(builder.position_of(p, value));
        }
        for (const std::string& name : from.metrics) metrics_.push_back(builder.position_of_metric(name));
        metric_count_ = to.metrics.size();
    }

    Point operator()(const Point& point) const {
        Point translated;
        translated.reserve(sources_.size());
        for (const auto& [parameter, positions] : sources_) translated.push_back(positions[point[parameter]]);
        return translated;
    }

    Trial operator()(Trial trial) const {
        trial.point = (*this)(trial.point);
        std::vector<double> metrics(metric_count_, not_measured);
        for (std::size_t m = 0; m < trial.metrics.size(); ++m) metrics[metrics_[m]] = trial.metrics[m];
        trial.metrics = std::move(metrics);
        return trial;
    }

private:
    std::vector<std::pair<std::size_t, std::vector<std::uint32_t>>> sources_;
    std::vector<std::size_t> metrics_;
    std::size_t metric_count_ = 0;
};

/// A failed entry of a final is what bars a configuration from winning. Returns whether it was a finalist.
bool bar_finalist(Campaign& campaign, const Trial& failure) {
    bool found = false;
    for (Final* round : {&campaign.leaders, &campaign.portability}) {
        for (Trial& entry : round->entries) {
            if (entry.point != failure.point) continue;
            if (entry.measurement.status == Status::ok || outweighs(failure, entry)) entry = failure;
            found = true;
        }
    }
    return found;
}

/// A row stays outside unless the other file has it inside. The finals have not seen one that comes inside.
void join_outside(Campaign& earlier, const Campaign& later, const Translation& translate) {
    std::unordered_set<Point, PointHash> outside(earlier.info.outside.begin(), earlier.info.outside.end());
    for (const Point& point : later.info.outside) outside.insert(translate(point));
    if (outside.empty()) return;
    const OutsideRows outside_earlier(earlier.info);
    for (const Trial& trial : earlier.trials) {
        if (!outside_earlier(trial)) outside.erase(trial.point);
    }
    const OutsideRows outside_later(later.info);
    for (const Trial& trial : later.trials) {
        if (!outside_later(trial)) outside.erase(translate(trial.point));
    }
    const auto comes_inside = [&](const Point& point) { return !outside.contains(point); };
    if (std::ranges::any_of(earlier.info.outside, comes_inside)) outdate_finals(earlier);
    earlier.info.outside.assign(outside.begin(), outside.end());
}

/// These notes record the libraries and headers that a compiler found outside the job's own files.
void check_same_inputs(const CampaignRecord& earlier, const CampaignRecord& later) {
    for (const auto& [name, note] : later.notes) {
        const Value* known = find_value(earlier.notes, name);
        if (name.starts_with("input ") && known != nullptr && *known != note)
            throw InputError("a library or header that was compiled in differs on " + later.model.name);
    }
}

/// The earlier finals stay, and fall out of date if trials are added. Of the later ones, the failures count.
void join(Campaign& campaign, Campaign later, const std::string& path, Repeats& repeats) {
    CampaignRecord& info = campaign.info;
    require_same("the compiler for " + info.model.name, info.compiler, later.info.compiler);
    check_same_inputs(info, later.info);
    require_same("the list of parameters", parameter_names(info), parameter_names(later.info));
    if (info.objectives != later.info.objectives)
        warn(path + ": its objectives differ, and the first file's are kept");
    CampaignBuilder builder(campaign);
    const Translation translate(later.info, info, builder);
    join_outside(campaign, later, translate);
    // The later file's winner and budget are not those of the joined campaign.
    std::erase_if(later.info.notes,
                  [](const auto& note) { return note.first == "caution" || note.first == ending_note; });
    merge_notes(info.notes, later.info.notes);
    const bool had_stand_in = find_value(campaign.info.notes, stand_in_note) != nullptr;
    const std::size_t rows_before = campaign.trials.size();
    campaign.trials.reserve(campaign.trials.size() + later.trials.size());
    for (Trial& original : later.trials) {
        Trial trial = translate(std::move(original));
        if (trial.measurement.status != Status::ok && !trial.measurement.estimate)
            bar_finalist(campaign, trial);
        builder.add(std::move(trial));
    }
    for (const Final* round : {&later.leaders, &later.portability}) {
        for (const Trial& entry : round->entries) {
            if (entry.measurement.status == Status::ok) continue;
            if (!bar_finalist(campaign, translate(entry)))
                campaign.leaders.entries.push_back(translate(entry));
        }
    }
    campaign.drift.insert(campaign.drift.end(), later.drift.begin(), later.drift.end());
    campaign.attempts.clear();
    if (campaign.trials.size() > rows_before)
        std::erase_if(info.notes, [](const auto& note) { return note.first == ending_note; });
    if (had_stand_in && find_value(later.info.notes, stand_in_note) == nullptr) info.baseline.clear();
    if (!had_stand_in || info.baseline.empty())
        std::erase_if(info.notes, [](const auto& note) { return note.first == stand_in_note; });
    if (info.baseline.empty() && !later.info.baseline.empty()) info.baseline = translate(later.info.baseline);
    // The jobs' restrictions are not at hand, so this is only a lower bound.
    info.space_size =
        std::max<std::uint64_t>({info.space_size, later.info.space_size, campaign.trials.size()});
    info.planned = campaign.trials.size();
    repeats.total += builder.repeats().total;
    repeats.disputed += builder.repeats().disputed;
}

/// Lists each constant whose value tells campaigns apart, as a job that gave all those values would have.
void list_varying_constants(Results& results) {
    std::set<std::string> listed;
    NamedValues first_values;
    for (const Campaign& campaign : results.campaigns) {
        listed.insert(campaign.info.listed_constants.begin(), campaign.info.listed_constants.end());
        for (const auto& [name, value] : campaign.info.constants) {
            const Value* first = find_value(first_values, name);
            if (first == nullptr) {
                first_values.emplace_back(name, value);
            } else if (!same_value(*first, value)) {
                listed.insert(name);
            }
        }
    }
    for (Campaign& campaign : results.campaigns) {
        campaign.info.listed_constants.clear();
        for (const auto& constant : campaign.info.constants) {
            if (listed.contains(constant.first)) campaign.info.listed_constants.push_back(constant.first);
        }
    }
    for (const std::string& name : listed) {
        for (auto& [part, hash] : results.job.fingerprint) {
            if (part == "constant " + name) hash = hash_of("listed");
        }
    }
}

void merge_results(Results& results, Results other, const std::string& path) {
    check_same_job(results.job, other.job);
    if (results.job.kernel_name.empty()) results.job.kernel_name = other.job.kernel_name;
    merge_notes(results.job.notes, other.job.notes);
    merge_attachments(results, other, path);
    const double later_s = end_of_clock(results);
    for (RunRecord& run : other.runs) {
        run.id = results.runs.size();
        run.started_s += later_s;
        run.ended_s += later_s;
        results.runs.push_back(std::move(run));
    }
    const auto devices = merge_devices(results, std::move(other.devices));
    Repeats repeats;
    for (Campaign& campaign : other.campaigns) {
        const auto same = std::ranges::find_if(results.campaigns, [&](const Campaign& known) {
            return same_campaign(known.info, campaign.info);
        });
        renumber(campaign, same - results.campaigns.begin(), devices, later_s);
        if (same == results.campaigns.end()) {
            results.campaigns.push_back(std::move(campaign));
        } else {
            join(*same, std::move(campaign), path, repeats);
        }
    }
    warn_of(repeats, path);
    list_varying_constants(results);
}

}  // namespace
}  // namespace tutti::detail::exchange

void tutti::detail::merge_into(Results& results, Results other, const std::string& path) {
    try {
        exchange::merge_results(results, std::move(other), path);
    } catch (const InputError& error) {
        fail_at({path}, std::string("cannot be merged with the files before it: ") + error.what());
    }
}
