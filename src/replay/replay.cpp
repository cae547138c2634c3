#include "replay/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "coordinator/campaign/campaign_run.h"
#include "core/hash.h"
#include "core/serialize.h"
#include "replay/simulation.h"
#include "tuning/run_loop.h"

namespace tutti::detail {
namespace {

const char* const packed_table = "replay table";
const char* const packed_ranks = "replay ranks";

/// The trial as a device of typical speed would give it.
Trial replayed_row(const Trial& trial, const CampaignRecord& campaign, const StoredPoints& points,
                   const std::vector<std::string>& metrics) {
    Trial row{.point = points.to_stored(trial.point), .measurement = trial.measurement};
    Measurement& measurement = row.measurement;
    measurement.time_ms /= trial.drift;
    for (float& sample : measurement.samples_ms) sample /= trial.drift;
    for (float* phase : {&measurement.phases.compile_ms, &measurement.phases.setup_ms,
                         &measurement.phases.verify_ms, &measurement.phases.benchmark_ms}) {
        if (!std::isfinite(*phase) || *phase < 0) *phase = 0;
    }
    // Other tuners record no phases, and a trial that took no time would stop the clock.
    if (device_seconds(measurement) == 0 && measurement.time_ms > 0 && std::isfinite(measurement.time_ms)) {
        measurement.phases.benchmark_ms =
            static_cast<float>(measurement.time_ms * std::max<double>(measurement.samples_ms.size(), 1));
    }
    for (const std::string& name : metrics) row.metrics.push_back(quantity(campaign, trial, name));
    return row;
}

bool has_same_names(const std::vector<Parameter>& a, const std::vector<Parameter>& b) {
    return std::ranges::is_permutation(a, b, {}, &Parameter::name, &Parameter::name);
}

/// The part of a row that format version 1 had, in its order. Stored replays are resumed only if the hash of
/// these is the same, so it must not follow later changes to Trial.
struct HashedRow {
    const Trial* row;

    template <class Archive>
    void save(Archive& archive) const {
        const Measurement& measured = row->measurement;
        archive(row->campaign, row->device, row->point, row->finished_s, row->drift, measured.status,
                measured.message, measured.time_ms, measured.spread_ms, measured.samples_ms,
                measured.cut_short, measured.program, measured.phases, measured.resources, measured.telemetry,
                measured.energy_j, measured.power_w, measured.error, row->metrics);
        if (!measured.extras.empty() || measured.estimate) archive(measured.extras, measured.estimate);
    }
};

std::string bytes_to_hash(const std::vector<Trial>& rows) {
    std::vector<HashedRow> hashed;
    hashed.reserve(rows.size());
    for (const Trial& row : rows) hashed.push_back({&row});
    return to_bytes(hashed);
}

}  // namespace

/// One campaign of the table.
struct RecordedCampaign {
    CampaignRecord info;
    std::vector<Trial> rows;
    std::optional<Space> space;
    std::vector<std::size_t> row_of;  ///< By Index.

    void build_index(const std::vector<Parameter>& parameters) {
        std::vector<Point> points;
        points.reserve(rows.size());
        for (const Trial& trial : rows) points.push_back(trial.point);
        const Space& built = space.emplace(parameters, points);
        row_of.resize(built.size());
        for (std::size_t k = 0; k < rows.size(); ++k) row_of[built.find(rows[k].point).value_or(0)] = k;
    }
    const Space& configurations() const { return space.value(); }
    const Trial& row(const Point& point) const {
        return rows[row_of.at(configurations().find(point).value_or(-1))];
    }

    template <class Archive>
    void serialize(Archive& archive) {
        archive(info, rows);
    }
};

struct Replay::Table {
    std::string name;
    std::string kernel_name;
    std::string hash;
    std::vector<Parameter> parameters;
    std::vector<DeviceModel> models;
    std::vector<RecordedCampaign> campaigns;

    const RecordedCampaign& find(const OpenCampaign& campaign) const {
        return *std::ranges::find_if(campaigns, [&](const RecordedCampaign& known) {
            return same_model(known.info.model, campaign.model) &&
                   same_values(known.info.constants, campaign.constants);
        });
    }

    void add(const Campaign& campaign, const Results& source) {
        if (!campaigns.empty() && !has_same_names(parameters, campaign.info.parameters)) {
            fail_at({name}, "its campaigns have different parameters, so they cannot be replayed together");
        }
        const StoredPoints points(campaign.info.parameters, parameters);
        parameters = points.stored_parameters();
        RecordedCampaign& added = campaigns.emplace_back(RecordedCampaign{campaign.info});
        // Every model gets the same backend below, so two that differ in nothing else need names of their
        // own.
        DeviceModel& model = added.info.model;
        const auto is_namesake = [&](const Campaign& other) {
            return other.info.model.name == model.name && other.info.model.backend != model.backend;
        };
        if (std::ranges::any_of(source.campaigns, is_namesake)) {
            model.name += fmt::format(" ({})", name_of(model.backend));
        }
        model.backend = Backend::replay;
        if (std::ranges::count(models, model.name, &DeviceModel::name) == 0) models.push_back(model);
        for (const Trial& trial : campaign.trials) {
            added.rows.push_back(replayed_row(trial, campaign.info, points, campaigns.front().info.metrics));
        }
    }

    template <class Archive>
    void serialize(Archive& archive) {
        archive(parameters, models, campaigns);
    }
};

Replay::Replay(const Results& table, const std::string& name) {
    auto built = std::make_shared<Table>(Table{name, table.job.kernel_name});
    for (const Campaign& campaign : table.campaigns) {
        if (!campaign.trials.empty()) built->add(campaign, table);
    }
    if (built->campaigns.empty()) fail_at({name}, "there are no results to replay");
    Hasher hasher;
    hasher.add(to_bytes(built->parameters));
    for (RecordedCampaign& recorded : built->campaigns) {
        recorded.build_index(built->parameters);
        hasher.add(recorded.info.model.name).add(bytes_to_hash(recorded.rows));
    }
    built->hash = hasher.digest();
    table_ = std::move(built);
}

std::size_t Replay::models() const { return table_->models.size(); }

Plan Replay::plan() const {
    Plan plan;
    plan.is_measured = false;
    plan.record = {.path = table_->name,
                   .kernel_name = table_->kernel_name,
                   .fingerprint = {{"replayed table", table_->hash}},
                   .verification = "as recorded"};
    Job& job = plan.job;
    const CampaignRecord& first = table_->campaigns.front().info;
    job.path = table_->name;
    job.parameters = table_->parameters;
    job.listed_constants = first.listed_constants;
    job.measure.finalists = 0;
    if (!first.objectives.empty()) job.search.objectives = first.objectives;
    for (const std::string& metric : first.metrics) job.metrics.emplace_back(metric, Expression{});
    plan.problems = [table = table_](const Job&, const DeviceModel& model) {
        std::vector<Problem> problems;
        for (const RecordedCampaign& recorded : table->campaigns) {
            if (!same_model(recorded.info.model, model)) continue;
            problems.push_back(
                {recorded.info.constants, recorded.configurations(), recorded.info.problem_size,
                 [table, &recorded](Index index) { return recorded.rows[recorded.row_of[index]].metrics; }});
        }
        return problems;
    };
    return plan;
}

MachineFor Replay::machines(Rank ranks) const {
    return [table = table_, ranks](Rank rank, const Job&) {
        Machine machine;
        machine.hello = {fmt::format("replay{}", rank), {0}, 1, {}, {"replay"}};
        for (std::size_t k = 0; k < table->models.size(); ++k) {
            if (ranks > 1 && k != rank % table->models.size()) continue;
            machine.hello.devices.push_back({.model = table->models[k],
                                             .uuid = fmt::format("replay-{}-{}", rank, k),
                                             .host = machine.hello.host,
                                             .is_gpu = true,
                                             .toolchain = "replay"});
        }
        machine.key = [table](const OpenCampaign& campaign, const Point& point) {
            const RecordedCampaign& recorded = table->find(campaign);
            return fmt::format("{}:{}", campaign.campaign, &recorded.row(point) - recorded.rows.data());
        };
        machine.compile_seconds = [table](const OpenCampaign& campaign, const Point& point) {
            return table->find(campaign).row(point).measurement.phases.compile_ms / 1000.0;
        };
        machine.measure = [table](const OpenCampaign& campaign, const Task&, const Point& point) {
            return table->find(campaign).row(point).measurement;
        };
        return machine;
    };
}

void prepare_for_simulation(Plan& plan) {
    plan.trials_per_device = 1;
    plan.job.measure.lease_timeout = never;
}

Results Replay::simulate(const SearchSettings& search, std::vector<std::shared_ptr<const Results>> priors,
                         std::uint32_t in_flight) const {
    Plan simulated = plan();
    prepare_for_simulation(simulated);
    simulated.job.search = search;
    simulated.priors = std::move(priors);
    const auto ranks = static_cast<Rank>(in_flight * models());
    SimulatedCluster cluster(ranks, machines(ranks));
    const std::unique_ptr<Store> store = memory_store();
    const RunEnding outcome = run_tuning(simulated, cluster, *store);
    if (outcome.kind == Ending::refused) throw InputError(outcome.message);
    if (outcome.kind != Ending::done) throw std::runtime_error(outcome.message);
    return store->results();
}

void Replay::pack_into(Job& job, Rank ranks) const {
    job.files[packed_table] = to_bytes(*table_);
    job.files[packed_ranks] = std::to_string(ranks);
}

MachineFor Replay::packed_machines(double speed) {
    return [speed](Rank rank, const Job& job) {
        if (!job.files.contains(packed_table))
            throw InputError("--replay must be given to every rank or to none");
        auto table = std::make_shared<Table>(from_bytes<Table>(job.files.at(packed_table)));
        for (RecordedCampaign& recorded : table->campaigns) recorded.build_index(table->parameters);
        Machine machine = Replay(std::move(table)).machines(std::stoi(job.files.at(packed_ranks)))(rank, job);
        machine.speed = speed;
        return machine;
    };
}

}  // namespace tutti::detail
