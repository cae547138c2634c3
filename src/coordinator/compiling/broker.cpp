#include "coordinator/compiling/broker.h"

#include <fmt/core.h>

#include <utility>

namespace tutti::detail {

void CompileBroker::add_builder(Rank rank, const std::vector<std::string>& toolchains, std::uint32_t slots) {
    const std::set<std::string> distinct(toolchains.begin(), toolchains.end());
    builders_[rank] = {{distinct.begin(), distinct.end()}, static_cast<int>(slots)};
    join_pools(rank);
}

void CompileBroker::leave_pools(Rank rank) {
    const Builder& builder = builders_.at(rank);
    if (!builder.serves_others()) return;
    for (const std::string& toolchain : builder.toolchains) {
        Pool& pool = pools_[toolchain];
        pool.by_overload.erase({builder.overload(), rank});
        pool.slots -= builder.slots;
    }
}

void CompileBroker::join_pools(Rank rank) {
    const Builder& builder = builders_.at(rank);
    if (!builder.serves_others()) return;
    for (const std::string& toolchain : builder.toolchains) {
        Pool& pool = pools_[toolchain];
        pool.by_overload.emplace(builder.overload(), rank);
        pool.slots += builder.slots;
    }
}

void CompileBroker::add_load(Rank rank, int change) {
    leave_pools(rank);
    builders_.at(rank).load += change;
    join_pools(rank);
}

void CompileBroker::set_silent(Rank rank, bool is_silent, double now) {
    leave_pools(rank);
    builders_.at(rank).is_silent = is_silent;
    join_pools(rank);
    if (!is_silent) return;

    // It still owes them too, since it may wake up and answer.
    std::vector<Build> for_others;
    for (auto owed = owed_.lower_bound({rank, ""}); owed != owed_.end() && owed->first.first == rank;
         ++owed) {
        for (const Build& build : owed->second.builds) {
            if (build.recipient != rank) for_others.push_back(build);
        }
    }
    for (Build& build : for_others) request(build.recipient, std::move(build.program), now);
}

void CompileBroker::request(Rank from, NeedProgram program, double now) {
    const std::string key = program.key;
    if (const auto holder = holders_.find(key); holder != holders_.end()) {
        if (builders_.at(holder->second).serves_others()) {
            return forward(holder->second, {std::move(program), from}, /*takes_slot=*/false, now);
        }
        holders_.erase(holder);
    }
    const bool is_urgent = hurried_.erase({program.campaign, program.point}) > 0 || program.urgent;
    std::vector<Build>& builds = waiting_[key];
    builds.push_back({std::move(program), from});
    const NeedProgram& first = builds.front().program;
    BuildQueue& queue = pools_[first.toolchain].queues[first.campaign];
    if (is_urgent) {
        if (builds.size() > 1) queue.remove(key);
        start(key, /*is_urgent=*/true, now);
    } else if (builds.size() == 1) {
        queue.push(key, first.point);
    }
}

void CompileBroker::hurry(std::uint32_t campaign, const Point& point, double now) {
    hurried_.emplace(campaign, point);
    for (auto& [toolchain, pool] : pools_) {
        if (const auto key = pool.queues[campaign].remove(point)) start(*key, /*is_urgent=*/true, now);
    }
}

void CompileBroker::forward(Rank builder, Build build, bool takes_slot, double now) {
    OwedBuilds& owed = owed_[{builder, build.program.key}];
    owed.builds.push_back(build);
    ++owed.unanswered;
    // A helper has no point for the model to learn from.
    if (takes_slot && !build.program.helper && !std::exchange(owed.holds_slot, true)) {
        owed.started = now;
        add_load(builder, 1);
        pools_[build.program.toolchain].model.note_start(build.program.point);
    }
    send_(builder, std::move(build));
}

/// The rank that asked, which saves a delivery, unless it is full and another is less so.
Rank CompileBroker::choose_builder(const Pool& pool, Rank requester) const {
    if (pool.by_overload.empty()) return requester;
    const Builder& own = builders_.at(requester);
    const auto [least_overload, idlest] = *pool.by_overload.begin();
    const bool is_busier = own.overload() >= 0 && own.overload() > least_overload;
    return own.is_silent || own.is_sick() || is_busier ? idlest : requester;
}

void CompileBroker::start(const std::string& key, bool is_urgent, double now) {
    std::vector<Build> builds = std::move(waiting_.extract(key).mapped());
    const Rank chosen = choose_builder(pools_[builds.front().program.toolchain], builds.front().recipient);
    if (const Builder& builder = builders_.at(chosen); builder.is_sick()) {
        if (dead_end_) return;
        dead_end_ =
            fmt::format("no healthy compiler is left: {}\nOnce that is mended, the same command resumes.",
                        builder.machine_fault);
        return;
    }
    holders_[key] = chosen;
    for (Build& build : builds) {
        build.program.urgent |= is_urgent;
        forward(chosen, std::move(build), /*takes_slot=*/true, now);
    }
}

std::optional<std::uint32_t> CompileBroker::on_built(Rank from, const Built& built, double now) {
    if (!built.machine_fault.empty()) set_aside(from, built.machine_fault);
    const auto found = owed_.find({from, built.key});
    if (found == owed_.end()) return std::nullopt;
    OwedBuilds& owed = found->second;
    const NeedProgram program = owed.builds.front().program;
    if (std::exchange(owed.holds_slot, false)) add_load(from, -1);
    if (built.compile_ms > 0 && !program.helper)
        pools_[program.toolchain].model.note_end({program.point, built.compile_ms / 1000});
    if (!built.machine_fault.empty()) {
        std::vector<Build> builds = std::move(owed_.extract(found).mapped().builds);
        for (Build& build : builds) request(build.recipient, std::move(build.program), now);
    } else if (built.refused) {
        replace_refusing_builder(from, owed_.extract(found).mapped().builds, now);
    } else if (--owed.unanswered == 0) {
        owed_.erase(found);
    }
    return built.compile_ms > 0 ? std::optional(program.campaign) : std::nullopt;
}

void CompileBroker::set_aside(Rank rank, const std::string& machine_fault) {
    if (builders_.at(rank).is_sick()) return;
    leave_pools(rank);
    builders_.at(rank).machine_fault = machine_fault;
    // With a lone rank, the end of the run says the same.
    if (builders_.size() > 1)
        warn(fmt::format("rank {} compiles no more in this run: {}", rank, machine_fault));
}

/// Each healthy recipient builds its program itself, and the rank is never again asked to build for another.
void CompileBroker::replace_refusing_builder(Rank rank, const std::vector<Build>& builds, double now) {
    leave_pools(rank);
    builders_.at(rank).has_refused = true;
    for (const Build& build : builds) {
        if (build.recipient == rank) continue;
        if (builders_.at(build.recipient).is_sick()) {
            request(build.recipient, build.program, now);
            continue;
        }
        holders_[build.program.key] = build.recipient;
        forward(build.recipient, build, /*takes_slot=*/true, now);
    }
}

std::vector<CompileModel::Observation> CompileBroker::running_compiles(const Pool& pool, double now) const {
    std::vector<CompileModel::Observation> running;
    for (const auto& [id, owed] : owed_) {
        const NeedProgram& program = owed.builds.front().program;
        if (owed.holds_slot && &pools_.at(program.toolchain) == &pool) {
            running.push_back({program.point, now - owed.started});
        }
    }
    return running;
}

/// Campaigns take turns. Leftovers get a slot only when no campaign wants it.
BuildQueue* CompileBroker::next_queue(Pool& pool, const OrderOf& order_of, double now) {
    std::erase_if(pool.queues, [](const auto& entry) { return entry.second.size() == 0; });
    BuildQueue* leftover = nullptr;
    auto turn = pool.queues.upper_bound(pool.last_served);
    for (std::size_t tried = 0; tried < pool.queues.size(); ++tried, ++turn) {
        if (turn == pool.queues.end()) turn = pool.queues.begin();
        auto& [campaign, queue] = *turn;
        const Order order = order_of(campaign);
        if (order == Order::leftover) leftover = &queue;
        if (order == Order::leftover || order == Order::parked) continue;
        if (order == Order::slowest_first && queue.is_due_for_sorting()) {
            pool.model.fit(running_compiles(pool, now));
            queue.sort_slowest_first(pool.model);
        }
        pool.last_served = campaign;
        return &queue;
    }
    return leftover;
}

void CompileBroker::dispatch(const OrderOf& order_of, double now) {
    for (auto& [toolchain, pool] : pools_) {
        while (!waiting_.empty()) {
            // One build may wait beyond a rank's slots, so that no core waits for a message. Near the end
            // it might wait there behind a slow one while other ranks are idle.
            const int most_overload = waiting_.size() >= pool.by_overload.size() ? 0 : -1;
            if (!pool.by_overload.empty() && pool.by_overload.begin()->first > most_overload) break;
            BuildQueue* queue = next_queue(pool, order_of, now);
            if (queue == nullptr) break;
            start(queue->pop(), /*is_urgent=*/false, now);
        }
    }
}

std::uint32_t CompileBroker::slots_for(const std::string& toolchain) const {
    const auto pool = pools_.find(toolchain);
    return pool == pools_.end() ? 0 : pool->second.slots;
}

}  // namespace tutti::detail
