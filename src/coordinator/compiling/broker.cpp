#include "coordinator/compiling/broker.h"

#include <algorithm>

namespace tutti {

void CompileBroker::add_builder(Rank rank, const std::vector<std::string>& toolchains, std::uint32_t slots) {
    const std::set<std::string> distinct(toolchains.begin(), toolchains.end());
    builders_[rank] = {{distinct.begin(), distinct.end()}, static_cast<int>(slots)};
    enlist(rank, true);
}

void CompileBroker::enlist(Rank rank, bool is_in) {
    const Builder& builder = builders_.at(rank);
    if (builder.is_silent || builder.has_refused) return;
    for (const std::string& toolchain : builder.toolchains) {
        Pool& pool = pools_[toolchain];
        if (is_in) {
            pool.by_excess.emplace(builder.load - builder.slots, rank);
            pool.slots += builder.slots;
        } else {
            pool.by_excess.erase({builder.load - builder.slots, rank});
            pool.slots -= builder.slots;
        }
    }
}

void CompileBroker::add_load(Rank rank, int change) {
    enlist(rank, false);
    builders_.at(rank).load += change;
    enlist(rank, true);
}

void CompileBroker::set_silent(Rank rank, bool is_silent, double now) {
    enlist(rank, false);
    builders_.at(rank).is_silent = is_silent;
    enlist(rank, true);
    if (!is_silent) return;

    // The errands stay, since the rank may wake up and answer them.
    std::vector<Build> owed;
    for (auto errand = errands_.lower_bound({rank, ""});
         errand != errands_.end() && errand->first.first == rank; ++errand) {
        std::ranges::copy_if(errand->second.builds, std::back_inserter(owed),
                             [&](const Build& build) { return build.recipient != rank; });
    }
    for (Build& build : owed) request(build.recipient, std::move(build.program), now);
}

void CompileBroker::request(Rank from, NeedProgram program, double now) {
    const std::string key = program.key;
    if (const auto holder = holders_.find(key); holder != holders_.end()) {
        const Builder& builder = builders_.at(holder->second);
        if (!builder.is_silent && !builder.has_refused) {
            return forward(holder->second, {std::move(program), from}, false, now);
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
        start(key, true, now);
    } else if (builds.size() == 1) {
        queue.push(key, first.point);
    }
}

void CompileBroker::hurry(std::uint32_t campaign, const Point& point, double now) {
    hurried_.emplace(campaign, point);
    for (auto& [toolchain, pool] : pools_) {
        if (const auto key = pool.queues[campaign].remove(point)) start(*key, true, now);
    }
}

void CompileBroker::forward(Rank builder, Build build, bool takes_slot, double now) {
    Errand& errand = errands_[{builder, build.program.key}];
    errand.builds.push_back(build);
    ++errand.unanswered;
    if (takes_slot && !std::exchange(errand.holds_slot, true)) {
        errand.started = now;
        add_load(builder, 1);
        pools_[build.program.toolchain].model.note_start(build.program.point);
    }
    send_(builder, std::move(build));
}

void CompileBroker::start(const std::string& key, bool is_urgent, double now) {
    std::vector<Build> builds = std::move(waiting_.extract(key).mapped());
    const Pool& pool = pools_[builds.front().program.toolchain];
    Rank chosen = builds.front().recipient;
    if (!pool.by_excess.empty()) {
        const Builder& requester = builders_.at(chosen);
        const auto [least_excess, idlest] = *pool.by_excess.begin();
        const int excess = requester.load - requester.slots;
        if (requester.is_silent || (excess >= 0 && excess > least_excess)) chosen = idlest;
    }
    holders_[key] = chosen;
    for (Build& build : builds) {
        build.program.urgent |= is_urgent;
        forward(chosen, std::move(build), true, now);
    }
}

std::optional<std::uint32_t> CompileBroker::on_built(Rank from, const Built& built, double now) {
    const auto found = errands_.find({from, built.key});
    if (found == errands_.end()) return std::nullopt;
    Errand& errand = found->second;
    const NeedProgram program = errand.builds.front().program;
    if (std::exchange(errand.holds_slot, false)) add_load(from, -1);
    if (built.compile_ms > 0)
        pools_[program.toolchain].model.note_end({program.point, built.compile_ms / 1000});
    const std::vector<Build> refused = built.refused ? errand.builds : std::vector<Build>{};
    if (--errand.unanswered == 0 || built.refused) errands_.erase(found);

    if (built.refused) {
        enlist(from, false);
        builders_.at(from).has_refused = true;
    }
    for (const Build& build : refused) {
        if (build.recipient == from) continue;
        holders_[built.key] = build.recipient;
        forward(build.recipient, build, true, now);
    }
    return built.compile_ms > 0 ? std::optional(program.campaign) : std::nullopt;
}

/// Campaigns take turns.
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
            std::vector<CompileModel::Observation> running;
            for (const auto& [id, errand] : errands_) {
                const NeedProgram& program = errand.builds.front().program;
                if (errand.holds_slot && &pools_.at(program.toolchain) == &pool) {
                    running.push_back({program.point, now - errand.started});
                }
            }
            pool.model.fit(running);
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
            const int most_excess = waiting_.size() >= pool.by_excess.size() ? 0 : -1;
            if (!pool.by_excess.empty() && pool.by_excess.begin()->first > most_excess) break;
            BuildQueue* queue = next_queue(pool, order_of, now);
            if (queue == nullptr) break;
            start(queue->pop(), false, now);
        }
    }
}

std::uint32_t CompileBroker::slots_for(const std::string& toolchain) const {
    const auto pool = pools_.find(toolchain);
    return pool == pools_.end() ? 0 : pool->second.slots;
}

}  // namespace tutti
