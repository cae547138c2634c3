#pragma once

#include <cmath>

#include "replay/simulation.h"
#include "tuning/run_loop.h"

namespace tutti::detail::testing {

/// A job over a grid of integer parameters, run by the real coordinator on simulated ranks.
struct SyntheticJob {
    struct Node {
        std::string model = "A";  ///< Empty for a rank that only compiles.
        std::uint32_t cores = 1;
    };

    explicit SyntheticJob(const std::vector<std::int64_t>& sides) {
        for (const std::int64_t side : sides) {
            Parameter parameter{"p" + std::to_string(plan.job.parameters.size())};
            for (std::int64_t value = 0; value < side; ++value) parameter.values.emplace_back(value);
            plan.job.parameters.push_back(std::move(parameter));
        }
        plan.job.search.strategy = "brute_force";
        plan.job.kernel.sources = {{Language("cuda")}};
        plan.problems = [this](const Job& job, const DeviceModel&) {
            std::vector<Problem> all;
            all.reserve(problems);
            for (std::int64_t n = 0; n < problems; ++n) {
                all.push_back({{{"n", n}}, Space(job.parameters, job.restrictions, Scope{})});
            }
            return all;
        };
    }
    SyntheticJob(const SyntheticJob&) = delete;
    SyntheticJob& operator=(const SyntheticJob&) = delete;

    /// The same number in (0, 1) for the same point and salt.
    static double uniform(const Point& point, std::uint64_t salt = 0) {
        std::uint64_t bits = (salt + 1) * 0xd1342543de82ef95U;
        for (const std::uint32_t position : point) {
            bits = (bits ^ (bits >> 31) ^ position) * 0x9e3779b97f4a7c15U;
            bits = (bits ^ (bits >> 29)) * 0xbf58476d1ce4e5b9U;
        }
        return (static_cast<double>(bits >> 11) + 0.5) / static_cast<double>(std::uint64_t{1} << 53);
    }

    /// A result that keeps the device busy for `launches` launches.
    static Measurement timed(double time_ms, double launches = 10) {
        return {.time_ms = time_ms, .phases = {.benchmark_ms = static_cast<float>(time_ms * launches)}};
    }

    Machine machine(Rank rank) {
        const Node& node = nodes.at(rank);
        Machine made{{"node" + std::to_string(rank), {}, node.cores, {}, {"toolchain"}}};
        for (std::uint32_t core = 0; core < node.cores; ++core) made.hello.cpus.push_back(core);
        if (!node.model.empty()) {
            made.hello.devices.push_back({{Backend("cuda"), node.model},
                                          "GPU-" + std::to_string(rank),
                                          made.hello.host,
                                          rank,
                                          0,
                                          true,
                                          driver,
                                          compiler,
                                          "toolchain"});
        }
        made.key = [this](const OpenCampaign&, const Point& point) { return key(point); };
        made.compile_seconds = [this](const OpenCampaign&, const Point& point) {
            return compile_seconds(point);
        };
        made.measure = [this, rank](const OpenCampaign&, const Task& task, const Point& point) {
            return measure(rank, task, point);
        };
        return made;
    }

    SimulatedCluster& new_cluster() {
        cluster = std::make_unique<SimulatedCluster>(static_cast<Rank>(nodes.size()),
                                                     [this](Rank rank, const Job&) { return machine(rank); });
        return *cluster;
    }
    RunEnding run() { return run_on(new_cluster()); }
    RunEnding run_on(Transport& transport) {
        const WarningScope scope([this](std::string_view text) { warnings += std::string(text) + "\n"; });
        return run_tuning(plan, transport, *store);
    }
    const Campaign& campaign(std::size_t id = 0) const { return store->results().campaigns.at(id); }

    Plan plan;
    std::int64_t problems = 1;
    std::vector<Node> nodes{Node{}};
    std::string driver = "1.0";
    std::string compiler = "cc 1";
    std::function<std::string(const Point&)> key = [](const Point& point) {
        std::string text;
        for (const std::uint32_t position : point) text += std::to_string(position) + ",";
        return text;
    };
    std::function<double(const Point&)> compile_seconds = [](const Point&) { return 1.0; };
    std::function<Measurement(Rank, const Task&, const Point&)> measure =
        [](Rank, const Task&, const Point& point) { return timed(1 + uniform(point)); };
    std::unique_ptr<Store> store = memory_store();
    std::unique_ptr<SimulatedCluster> cluster;
    std::string warnings;
};

}  // namespace tutti::detail::testing
