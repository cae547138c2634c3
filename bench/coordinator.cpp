// The real coordinator on simulated ranks: bench_coordinator [scale | tail | drift | results [COUNT]]
// `tail` also takes a recorded table, whose compile times it then uses: bench_coordinator tail TABLE

#include <fmt/core.h>
#include <sys/resource.h>

#include <ctime>
#include <numbers>

#include "../tests/support/synthetic_job.h"
#include "core/process.h"
#include "exchange/import.h"
#include "report/analysis/ranking.h"

namespace {

using namespace tutti::detail;
using testing::SyntheticJob;

double normal_of(const Point& point, std::uint64_t salt) {
    return std::sqrt(-2 * std::log(SyntheticJob::uniform(point, 2 * salt + 1000))) *
           std::cos(2 * std::numbers::pi * SyntheticJob::uniform(point, 2 * salt + 1001));
}

/// Log-normal, and partly explained by the parameters, as with real kernels.
double heavy_tailed_seconds(const Point& point, std::uint64_t seed, double longest) {
    double effects = 0;
    for (std::uint32_t axis = 0; axis < point.size(); ++axis) effects += normal_of({axis, point[axis]}, seed);
    const double log_seconds = 0.9 * effects / std::sqrt(point.size()) + 0.4 * normal_of(point, seed);
    return std::clamp(2.5 * std::exp(log_seconds), 0.3, longest);
}

/// The part of all cores' time, from start to end, that went into compiling.
double compile_efficiency(SyntheticJob& job) {
    double compiling = 0;
    job.compile_seconds = [&compiling, seconds = job.compile_seconds](const Point& point) {
        compiling += seconds(point);
        return seconds(point);
    };
    SimulatedCluster& cluster = job.new_cluster();
    cluster.delay = [](Rank) { return 0.002; };
    if (const RunEnding outcome = job.run_on(cluster); outcome.kind != Ending::done)
        throw std::runtime_error(outcome.message);
    double cores = 0;
    for (const SyntheticJob::Node& node : job.nodes) cores += node.cores;
    return compiling / cores / cluster.now();
}

void bench_scale() {
    for (const std::uint32_t cores : {1, 4}) {
        SyntheticJob job({16, 16, 16, 8, 8 * cores});
        job.nodes.assign(1024, {"A", cores});
        job.compile_seconds = [](const Point& point) { return heavy_tailed_seconds(point, 1, 120); };
        const double efficiency = compile_efficiency(job);
        fmt::print(
            "simulation: 1,024 workers of {} cores, {} configurations, compiles of 0.3 to 120 s: {:.1f}% "
            "efficiency (target 95%)\n",
            cores, job.campaign().trials.size(), 100 * efficiency);
    }
}

void bench_tail(const std::string& table_path) {
    const Results table = table_path.empty() ? Results{} : read_any_results(table_path);
    constexpr int seeds = 20;
    double sum = 0;
    double worst = 1;
    for (int seed = 1; seed <= seeds; ++seed) {
        SyntheticJob job({8, 5, 4, 4, 2, 2, 2});
        job.compile_seconds = [=](const Point& point) { return heavy_tailed_seconds(point, seed, 30); };
        std::map<Point, double> recorded;
        if (!table.campaigns.empty()) {
            std::vector<Point> points;
            for (const Trial& trial : table.campaigns.front().trials) {
                recorded[points.emplace_back(trial.point)] = trial.measurement.phases.compile_ms / 1000;
            }
            job.plan.job.parameters = table.campaigns.front().info.parameters;
            job.plan.problems = [points](const Job& tuned, const DeviceModel&) {
                return std::vector<Problem>{{{}, Space(tuned.parameters, points)}};
            };
            job.compile_seconds = [&](const Point& point) { return recorded.at(point); };
        }
        job.nodes = {{"A", 16}};
        job.plan.job.search = {
            .strategy = "random_sample", .seed = std::uint64_t(seed), .max_evaluations = 300};
        const double efficiency = compile_efficiency(job);
        if (job.campaign().trials.size() != 300) throw std::runtime_error("the space is too small");
        sum += efficiency;
        worst = std::min(worst, efficiency);
    }
    fmt::print(
        "simulation: 300 configurations on 16 cores, {} seeds: {:.1f}% of the cores' time compiling, at "
        "worst {:.1f}% (target 90%)\n",
        seeds, 100 * sum / seeds, 100 * worst);
}

/// The best is 1% ahead of the second, and 15% of the space is within 20% of it.
int true_wins(double drift_interval) {
    int wins = 0;
    for (std::uint32_t seed = 1; seed <= 20; ++seed) {
        SyntheticJob job({20, 10, 5});
        const Point best{seed * 7 % 20, seed * 3 % 10, seed % 5};
        Random random(seed);
        std::normal_distribution<double> noise;
        job.nodes.assign(4, {"A", 4});
        job.plan.job.measure.drift_interval = drift_interval;
        job.compile_seconds = [](const Point&) { return 0.2; };
        job.measure = [&](Rank rank, const Task& task, const Point& point) {
            const double time = point == best ? 10 : 10.1 + 12.6 * SyntheticJob::uniform(point, seed);
            const double error = noise(random) * (task.kind == Task::Kind::final ? 0.001 : 0.005);
            return SyntheticJob::timed(time * (rank == Rank(seed % 4) ? 1.2 : 1) * (1 + error));
        };
        job.run();
        wins += rank(job.campaign()).winner()->trial->point == best ? 1 : 0;
    }
    return wins;
}

void bench_drift() {
    fmt::print(
        "simulation: one of four devices 20% slower: the true best wins in {} of 20 seeds (target 19), and "
        "in {} without re-timing\n",
        true_wins(MeasureSettings{}.drift_interval), true_wins(0));
}

void bench_results(std::int64_t count) {
    const TemporaryFolder folder;
    SyntheticJob job({10, 10, 10, 10, std::max<std::int64_t>(count / 10000, 1)});
    job.nodes.assign(64, {"A", 4});
    job.store = open_store(folder.path() + "/results.h5", false);
    job.compile_seconds = [](const Point& point) { return 0.5 + SyntheticJob::uniform(point, 1); };
    job.measure = [](Rank, const Task&, const Point& point) {
        Measurement measurement = SyntheticJob::timed(1 + SyntheticJob::uniform(point));
        measurement.samples_ms.assign(8, static_cast<float>(measurement.time_ms));
        return measurement;
    };
    const double start = steady_seconds();
    if (const RunEnding outcome = job.run(); outcome.kind != Ending::done)
        throw std::runtime_error(outcome.message);
    const double seconds = steady_seconds() - start;
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    const auto stored = static_cast<double>(job.campaign().trials.size());
    fmt::print(
        "{} results with journal and HDF5 file, simulated workers included: {:.0f} a second (target 20,000), "
        "{:.0f} a CPU second, {} MB at peak (target 1,000 for a million)\n",
        stored, stored / seconds, stored / (static_cast<double>(std::clock()) / CLOCKS_PER_SEC),
        usage.ru_maxrss / 1000);
}

}  // namespace

int main(int argc, char** argv) {
    const std::string which = argc > 1 ? argv[1] : "all";
    const std::string argument = argc > 2 ? argv[2] : "";
    // First, since it reports the whole process's memory.
    if (which == "all" || which == "results")
        bench_results(argument.empty() ? 1000000 : std::stoll(argument));
    if (which == "all" || which == "tail") bench_tail(argument);
    if (which == "all" || which == "drift") bench_drift();
    if (which == "all" || which == "scale") bench_scale();
}
