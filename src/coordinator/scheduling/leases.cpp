#include "coordinator/scheduling/leases.h"

namespace tutti {

Leases::Leases(Transport& transport, const Fleet& fleet)
    : transport_(transport), fleet_(fleet), seats_(fleet.seats().size()) {}

void Leases::grant(SeatId seat, std::vector<Held> tasks) {
    if (tasks.empty()) return;
    Lease lease;
    for (Held& held : tasks) {
        const TaskId id = held.task.id = ++last_id_;
        held.task.device = fleet_.seat(seat).position;
        held.seat = seat;
        lease.tasks.push_back(held.task);
        seats_[seat].tasks.insert(id);
        if (is_trial(held)) {
            ++seats_[seat].trials;
            copies_.emplace(std::pair(held.task.campaign, held.index), id);
        }
        answerable_.emplace(id, std::move(held));
    }
    transport_.send(fleet_.seat(seat).rank, std::move(lease));
}

bool Leases::release(const Held& held) {
    if (seats_[held.seat].tasks.erase(held.task.id) == 0) return false;
    if (is_trial(held)) --seats_[held.seat].trials;
    return true;
}

std::optional<Leases::Held> Leases::settle(TaskId id) {
    auto node = answerable_.extract(id);
    if (node.empty()) return std::nullopt;
    Held held = std::move(node.mapped());
    release(held);
    if (!is_trial(held)) return held;

    const auto [first, last] = copies_.equal_range({held.task.campaign, held.index});
    for (auto copy = first; copy != last; ++copy) {
        const auto other = answerable_.extract(copy->second);
        if (!other.empty() && release(other.mapped())) {
            transport_.send(fleet_.seat(other.mapped().seat).rank, Revoke{{other.key()}});
        }
    }
    copies_.erase(first, last);
    return held;
}

std::vector<Leases::Held> Leases::revoke(SeatId seat, const std::function<bool(const Held&)>& matches,
                                         std::size_t limit) {
    std::vector<Held> revoked;
    const std::set<TaskId>& tasks = seats_[seat].tasks;
    for (auto id = tasks.rbegin(); id != tasks.rend() && revoked.size() < limit; ++id) {
        if (matches(answerable_.at(*id))) revoked.push_back(answerable_.at(*id));
    }
    Revoke message;
    for (const Held& held : revoked) {
        release(held);
        if (!is_trial(held)) answerable_.erase(held.task.id);
        message.tasks.push_back(held.task.id);
    }
    if (!revoked.empty()) transport_.send(fleet_.seat(seat).rank, std::move(message));
    return revoked;
}

void Leases::forget_campaign(std::uint32_t campaign) {
    for (SeatId seat = 0; seat < seats_.size(); ++seat) {
        revoke(seat, [&](const Held& held) { return held.task.campaign == campaign; });
    }
    std::erase_if(answerable_, [&](const auto& entry) { return entry.second.task.campaign == campaign; });
    copies_.erase(copies_.lower_bound({campaign, 0}), copies_.lower_bound({campaign + 1, 0}));
}

const Leases::Held* Leases::find(TaskId id) const {
    const auto found = answerable_.find(id);
    return found != answerable_.end() && seats_[found->second.seat].tasks.contains(id) ? &found->second
                                                                                       : nullptr;
}

const Leases::Held* Leases::newest_trial(SeatId seat) const {
    for (auto id = seats_[seat].tasks.rbegin(); id != seats_[seat].tasks.rend(); ++id) {
        if (is_trial(answerable_.at(*id))) return &answerable_.at(*id);
    }
    return nullptr;
}

}  // namespace tutti
