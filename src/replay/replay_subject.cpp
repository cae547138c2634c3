#include "replay/replay_subject.h"

#include <fmt/core.h>

#include <utility>

#include "exchange/import.h"
#include "replay/paced_worker.h"
#include "replay/replay.h"
#include "replay/simulation.h"
#include "report/analysis/added_metrics.h"

namespace tutti::detail {
namespace {

TuningOutcome tune_table(const ReplaySettings& given, Transport& transport, const TuningSettings& settings) {
    const Replay replay(with_metrics(read_any_results(given.table), given.metrics), given.table);
    Plan plan = replay.plan();
    given.adjust(plan.job);
    if (transport.ranks() == 1 && !given.speed) {
        prepare_for_simulation(plan);
        const auto ranks = static_cast<Rank>(given.workers.value_or(1) * replay.models());
        SimulatedCluster cluster(ranks, replay.machines(ranks));
        cluster.outside = &transport;
        return tune_plan(std::move(plan), cluster, settings);
    }
    if (given.workers) throw InputError("--workers simulates ranks, so it takes no launcher");
    if (transport.ranks() > 1 && std::cmp_less(transport.ranks(), replay.models())) {
        throw InputError(
            fmt::format("{} has {} device models, and needs a rank for each", given.table, replay.models()));
    }
    replay.pack_into(plan.job, transport.ranks());
    return tune_plan(std::move(plan), transport, settings);
}

}  // namespace

Subject replay_subject(const ReplaySettings& settings) {
    const auto start_worker = [speed = settings.speed.value_or(never)](Rank rank, Outbox& outbox) {
        return start_paced_worker(rank, Replay::packed_machines(speed), outbox);
    };
    return {start_worker, std::bind_front(tune_table, settings)};
}

}  // namespace tutti::detail
