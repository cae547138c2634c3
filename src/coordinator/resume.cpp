#include "coordinator/resume.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "program/compiler_inputs.h"
#include "store/hesitant_store.h"

namespace tutti::detail {
namespace {

bool has_trials(const Results& results) {
    return std::ranges::any_of(results.campaigns,
                               [](const Campaign& campaign) { return !campaign.trials.empty(); });
}

void warn_of_changed_metrics(const Results& stored, const Plan& plan) {
    if (stored.runs.empty()) return;
    const auto& before = stored.runs.back().environment;
    for (const auto& [name, formula] : plan.job.metrics) {
        const auto known = before.find("metric " + name);
        if (known == before.end() || known->second == formula.text) continue;
        warn(fmt::format("metric {} has a new formula, but stored rows keep their values", name));
    }
}

/// Campaigns on unlike nodes may each have their own build of a library, and this rank sees only one of them.
std::set<std::string> changed_inputs(const Results& stored, const Job& job) {
    InputHashes hashes;
    std::set<std::string> current;
    std::map<std::string, std::string> stale;
    for (const Campaign& campaign : stored.campaigns) {
        if (campaign.trials.empty()) continue;
        for (const auto& [name, note] : campaign.info.notes) {
            if (!is_input_note(name)) continue;
            if (is_noted_input_current(job, note, hashes)) {
                current.insert(name);
            } else {
                stale[name] = noted_input_name(note);
            }
        }
    }
    std::set<std::string> changes;
    for (const auto& [name, input] : stale) {
        if (!current.contains(name)) changes.insert(input);
    }
    // A library is noted both as it was searched for, "libf.so or libf.a", and as it was found.
    for (const auto& [name, input] : stale) {
        if (const std::size_t at = input.find(" or ");
            at != std::string::npos && changes.contains(input.substr(0, at)))
            changes.erase(input);
    }
    return changes;
}

/// Campaigns are kept apart by their constants, so a job that lists one may gain and lose problems. A new
/// value for a job's only problem is more likely a slip.
void allow_other_problems(std::vector<std::string>& changes, const Job& job, const Results& stored) {
    const auto is_changed = [&](const std::string& name) {
        return std::ranges::count(changes, "constant " + name) > 0;
    };
    if (std::ranges::none_of(keys_of_problems(job, stored), is_changed)) return;
    for (const Parameter& constant : job.constants) std::erase(changes, "constant " + constant.name);
}

/// A source for one more backend affects no stored result. A new header might, by hiding another.
void allow_new_backends(std::vector<std::string>& changes, const Job& job) {
    for (const Source& source : job.kernel.sources) {
        const auto part = [&](std::string_view role, std::string_view kind) {
            return fmt::format("the {}'s {} {} (new)", role, name_of(backend_of(source.language)), kind);
        };
        if (std::ranges::count(changes, part("kernel", "files")) == 0) continue;
        for (const char* role : {"kernel", "reference"}) {
            for (const char* kind : {"files", "options"}) std::erase(changes, part(role, kind));
        }
        for (const std::string& file : source.files) std::erase(changes, "source " + file + " (new)");
    }
}

}  // namespace

std::vector<std::string> keys_of_problems(const Job& job, const Results& stored) {
    std::vector<std::string> keys = job.listed_constants;
    if (stored.campaigns.empty()) return keys;
    // All campaigns list the same.
    for (const std::string& name : stored.campaigns.front().info.listed_constants) {
        if (std::ranges::count(keys, name) == 0) keys.push_back(name);
    }
    return keys;
}

void relabel_campaigns(const Job& job, Store& store) {
    const std::vector<std::string> keys = keys_of_problems(job, store.results());
    std::vector<CampaignRecord> outdated;
    for (const Campaign& stored : store.results().campaigns) {
        if (stored.info.listed_constants != keys) outdated.push_back(stored.info);
    }
    for (CampaignRecord& record : outdated) {
        record.listed_constants = keys;
        store.append(std::move(record));
    }
}

std::optional<std::string> conflicting_input(const Campaign& stored, const NamedValues& notes) {
    if (stored.trials.empty()) return std::nullopt;
    for (const auto& [name, note] : notes) {
        const Value* before = is_input_note(name) ? find_value(stored.info.notes, name) : nullptr;
        if (before == nullptr || *before == note) continue;
        return fmt::format(
            "{} has changed since earlier results were measured, or differs between ranks; make it the same "
            "again to resume, or use --overwrite",
            noted_input_name(note));
    }
    return std::nullopt;
}

std::vector<std::string> changes_between(const JobRecord& stored, const JobRecord& today) {
    std::map<std::string, std::string> before(stored.fingerprint.begin(), stored.fingerprint.end());
    std::vector<std::string> changes;
    for (const auto& [name, hash] : today.fingerprint) {
        const auto known = before.extract(name);
        if (known.empty()) {
            changes.push_back(name + " (new)");
        } else if (known.mapped() != hash) {
            changes.push_back(name);
        }
    }
    for (const auto& [name, hash] : before) changes.push_back(name + " (gone)");
    if (changes.empty() && stored.cold_cache != today.cold_cache) changes.emplace_back("the cache mode");
    return changes;
}

std::unique_ptr<Store> open_results(const std::string& path, const Plan& plan, bool overwrite) {
    std::unique_ptr<Store> store = open_store(path, overwrite);
    if (overwrite) return std::make_unique<HesitantStore>(std::move(store));
    const Results& stored = store->results();
    if (stored.campaigns.empty()) return store;

    std::vector<std::string> changes = changes_between(stored.job, plan.record);
    allow_other_problems(changes, plan.job, stored);
    allow_new_backends(changes, plan.job);
    if (changes.empty()) {
        for (const std::string& input : changed_inputs(stored, plan.job)) changes.push_back(input);
    }
    if (changes.empty()) {
        warn_of_changed_metrics(stored, plan);
        return store;
    }
    if (!has_trials(stored)) {
        store.reset();
        return open_store(path, true);
    }
    if (stored.job.fingerprint.empty()) {
        throw InputError(path +
                         " holds imported results, which cannot be continued; use --overwrite or "
                         "another output, and --prior to learn from them");
    }
    const bool is_of_constants = changes.front().starts_with("constant ") && !changes.front().ends_with(')');
    const auto is_new_file = [](const std::string& change) {
        return change.starts_with("file ") && change.ends_with("(new)");
    };
    std::string mend = is_of_constants ? "; to add a problem, give the constant both values" : "";
    if (std::ranges::all_of(changes, is_new_file))
        mend = "; to resume, move what is new out of the application's files";
    std::string list;
    for (const std::string& change : changes) list += (list.empty() ? "" : ", ") + change;
    throw InputError(
        fmt::format("{} holds results of a job that has since changed: {}; use --overwrite to discard them, "
                    "or another output{}",
                    path, list, mend));
}

double tuning_clock(const Results& results) {
    double clock = 0;
    for (const RunRecord& run : results.runs) clock = std::max({clock, run.started_s, run.ended_s});
    for (const Campaign& campaign : results.campaigns) {
        // A replaced row keeps its place, so the last row need not be the latest.
        for (const Trial& trial : campaign.trials) clock = std::max(clock, trial.finished_s);
        if (!campaign.drift.empty()) clock = std::max(clock, campaign.drift.back().at_s);
    }
    return clock;
}

}  // namespace tutti::detail
