#include "tuning/run_loop.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "coordinator/resume.h"
#include "core/process.h"
#include "protocol/node.h"
#include "store/hesitant_store.h"
#include "tuning/vetting.h"

namespace tutti::detail {
namespace {

constexpr int messages_per_batch = 256;
constexpr double seconds_between_reports = 0.1;
/// Longer vetting stops the tuning clock, so that it uses up no time limit.
constexpr double longest_overlap_with_vetting = 1;

RunRecord new_run(const Plan& plan, const Results& stored, const Binding& binding, double clock) {
    const std::chrono::duration<double> unix_time = std::chrono::system_clock::now().time_since_epoch();
    RunRecord run{.id = static_cast<std::uint32_t>(stored.runs.size()),
                  .started_unix = unix_time.count(),
                  .started_s = clock,
                  .ended_s = clock,
                  .time_limit_s = plan.job.search.time_limit.value_or(not_measured),
                  .ranks = static_cast<std::uint32_t>(binding.ranks.size()),
                  .environment = plan.environment};
    for (const Assign& assign : binding.ranks) run.compile_slots += assign.compile_slots;
    for (const auto& [name, formula] : plan.job.metrics) run.environment["metric " + name] = formula.text;
    return run;
}

/// `offset` turns the transport's clock into the tuning clock.
RunEnding drive(const Plan& plan, Coordinator& coordinator, Transport& transport, Store& store, double offset,
                const std::function<void(const Progress&)>& on_progress) {
    double next_report = 0;
    while (true) {
        // Rounding must not leave a simulated clock just short of the time that was asked for.
        double deadline = coordinator.advance(transport.now() + offset) - offset + 1e-6;
        if (plan.watch) plan.watch(store.results());
        if (on_progress && steady_seconds() >= next_report) {
            on_progress(coordinator.progress());
            next_report = steady_seconds() + seconds_between_reports;
        } else if (on_progress && plan.is_measured) {
            // The next message may be long in coming, and what the last one changed is yet to be reported.
            deadline = std::min(deadline, transport.now() + seconds_between_reports);
        }
        if (const auto& outcome = coordinator.outcome()) return *outcome;
        store.flush();
        if (coordinator.awaits_strategy()) {
            transport.pause();
            deadline = transport.now();
        }
        for (int count = 0; count < messages_per_batch && !coordinator.outcome(); ++count) {
            auto incoming = transport.receive(count == 0 ? deadline : -never);
            if (!incoming) break;
            coordinator.handle(std::move(*incoming), transport.now() + offset);
        }
        store.flush();
    }
}

/// Has programs compiled while the job is vetted. Returns the first message that is about anything else.
std::optional<Incoming> compile_during(const Vetting& vetting, Coordinator& coordinator, Transport& transport,
                                       double offset) {
    const double deadline = transport.now() + longest_overlap_with_vetting;
    while (vetting.is_running() && transport.now() < deadline) {
        coordinator.advance(transport.now() + offset);
        std::optional<Incoming> incoming = transport.receive(transport.now() + 0.002);
        if (!incoming) continue;
        const ToCoordinator& message = incoming->message;
        if (!std::holds_alternative<NeedProgram>(message) && !std::holds_alternative<Built>(message) &&
            !std::holds_alternative<Heartbeat>(message))
            return incoming;
        coordinator.handle(std::move(*incoming), transport.now() + offset);
    }
    return std::nullopt;
}

double patience_for_hellos(const Job* job) {
    return std::max(shortest_wait_for_hello, job != nullptr ? job->measure.lease_timeout : 0);
}

/// The ranks look for their devices while the job is adapted, which seldom changes it.
std::vector<Hello> greet_and_adapt(Transport& transport, Job& job, const TuningSettings& settings) {
    transport.broadcast(Welcome{job});
    const bool has_changed = settings.adapt && settings.adapt(job);
    std::vector<Hello> hellos = await_hellos(transport, patience_for_hellos(&job));
    return has_changed ? greet(transport, job) : hellos;
}

RunRecord::State state_after(const RunEnding& outcome) {
    if (outcome.kind == Ending::done) return RunRecord::State::done;
    return outcome.kind == Ending::stopped ? RunRecord::State::stopped : RunRecord::State::failed;
}

}  // namespace

std::vector<Hello> greet(Transport& transport, std::optional<Job> job) {
    const double patience = patience_for_hellos(job ? &*job : nullptr);
    transport.broadcast(Welcome{std::move(job)});
    return await_hellos(transport, patience);
}

std::vector<Hello> await_hellos(Transport& transport, double patience) {
    const double deadline = transport.now() + patience;
    std::vector<Hello> hellos(transport.ranks());
    std::set<Rank> missing;
    for (Rank rank = 0; rank < transport.ranks(); ++rank) missing.insert(rank);
    while (!missing.empty()) {
        auto incoming = transport.receive(deadline);
        if (!incoming) break;
        if (const auto* fatal = std::get_if<Fatal>(&incoming->message)) throw Interruption(*fatal);
        if (auto* hello = std::get_if<Hello>(&incoming->message)) {
            hellos[incoming->from] = std::move(*hello);
            missing.erase(incoming->from);
        }
    }
    for (const Rank rank : missing) {
        warn(fmt::format("rank {} did not answer within {:g} s, and is left out", rank, patience));
    }
    return hellos;
}

RunEnding run_tuning(Plan& plan, Transport& transport, Store& target, const TuningSettings& settings) try {
    const std::function<void(const Progress&)>& on_progress = settings.on_progress;
    const double clock = tuning_clock(target.results());
    const std::vector<Hello> hellos = greet_and_adapt(transport, plan.job, settings);
    Binding binding = bind_ranks(hellos);
    const auto has_devices = [](const Assign& assign) { return !assign.devices.empty(); };
    if (const auto first = std::ranges::find_if(binding.ranks, has_devices);
        plan.preload && first != binding.ranks.end()) {
        plan.preload(plan, first->devices.front(), target);
    }
    // New results can wait in memory, so their job starts while it is vetted.
    const bool is_new = target.results().runs.empty() && target.results().campaigns.empty();
    HesitantStore store(target);
    if (!is_new || !settings.vet) store.begin();
    Coordinator coordinator(plan, transport, store, hellos, binding, clock);
    for (const std::string& warning : binding.warnings) warn(warning);

    const std::vector<RunRecord>& runs = store.results().runs;
    const bool has_died = !runs.empty() && runs.back().state == RunRecord::State::running;
    for (Rank rank = 0; rank < transport.ranks(); ++rank) {
        binding.ranks[rank].announce_starts = has_died && plan.is_measured;
        transport.send(rank, binding.ranks[rank]);
    }
    Vetting vetting(plan, binding, hellos.front(), settings);
    if (!is_new) vetting.finish();

    double offset = clock - transport.now();
    RunRecord run = new_run(plan, store.results(), binding, clock);
    store.append(plan.record);
    store.append(run);
    relabel_campaigns(plan.job, store);

    RunEnding outcome;
    const auto has_failed = [&] { return outcome.kind == Ending::failed || outcome.kind == Ending::refused; };
    const auto attempt = [&](const auto& step) {
        try {
            step();
        } catch (const std::exception& error) {
            if (!has_failed()) outcome = {fatal_for(error).ending, error.what()};
        }
    };
    std::optional<Incoming> unhandled;
    attempt([&] {
        coordinator.start();
        unhandled = compile_during(vetting, coordinator, transport, offset);
    });
    const double latest = std::max(transport.now() + offset, clock + longest_overlap_with_vetting);
    vetting.finish();
    offset = std::min(offset, latest - transport.now());
    attempt([&] {
        store.begin();
        if (outcome.kind != Ending::done) return;
        if (unhandled) coordinator.handle(std::move(*unhandled), transport.now() + offset);
        outcome = drive(plan, coordinator, transport, store, offset, on_progress);
    });
    attempt([&] {
        run.state = state_after(outcome);
        run.ended_s = transport.now() + offset;
        store.append(run);
        store.flush();
        store.snapshot();
    });
    if (on_progress) {
        Progress last = coordinator.progress();
        last.is_last = true;
        on_progress(last);
    }
    return outcome;
} catch (const Interruption& interruption) {
    return {interruption.ending, interruption.what()};
}

}  // namespace tutti::detail
