#include "protocol/node.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include "core/error.h"
#include "core/process.h"
#include "protocol/wire.h"

namespace tutti::detail {
namespace {

constexpr double shortest_nap = 0.0002;
constexpr double longest_nap = 0.005;
constexpr double nap_per_idle_second = 0.02;

/// Carries messages from any thread to the one that runs the rank.
class Mailbox final : public Outbox {
public:
    struct Letter {
        Rank to;
        AnyMessage message;
    };

    void to_coordinator(ToCoordinator message) override { post({0, std::move(message)}); }
    void to_worker(Rank rank, ToWorker message) override { post({rank, std::move(message)}); }

    std::deque<Letter> take(double wait_seconds) {
        std::unique_lock lock(mutex_);
        if (wait_seconds > 0) {
            posted_.wait_for(lock, std::chrono::duration<double>(wait_seconds),
                             [&] { return !letters_.empty(); });
        }
        return std::exchange(letters_, {});
    }

private:
    void post(Letter letter) {
        const std::lock_guard lock(mutex_);
        letters_.push_back(std::move(letter));
        posted_.notify_one();
    }

    std::mutex mutex_;
    std::condition_variable posted_;
    std::deque<Letter> letters_;
};

class Node final : public Transport {
public:
    explicit Node(Link* link) : link_(link) {}

    RunEnding run(const RankRoles& roles, const std::stop_token& stop) {
        const std::stop_callback on_stop(stop, [&] {
            const std::string whose = ranks() > 1 ? " of rank " + std::to_string(rank()) : "";
            const std::string signal = roles.signal_name ? roles.signal_name() : "";
            const std::string cause = signal.empty() ? "on request" + whose : "by " + signal;
            mailbox_.to_coordinator(Fatal{"stopped " + cause, Ending::stopped});
        });
        report_failure_of([&] { worker_ = roles.start_worker(rank(), mailbox_); });
        RunEnding end = rank() == 0 ? lead(roles) : follow();
        worker_.reset();
        // Rank 0 gives up on a silent rank first, so that it is the one that ends the job.
        if (link_) link_->close(rank() == 0 ? 3 : 30);
        return end;
    }

    Rank ranks() const override { return link_ ? link_->ranks() : 1; }
    double now() const override { return steady_seconds(); }
    void send(Rank to, ToWorker message) override { route(to, std::move(message)); }

    void broadcast(const ToWorker& message) override {
        if (link_) {
            const auto bytes = std::make_shared<const std::string>(encode(message));
            for (Rank to = 1; to < ranks(); ++to) link_->send(to, bytes);
        }
        accept(0, message);
    }

    std::optional<Incoming> receive(double deadline) override {
        if (inbox_.empty()) exchange(0);
        while (inbox_.empty() && now() < deadline) exchange(std::min(deadline - now(), nap()));
        if (inbox_.empty()) return std::nullopt;
        Incoming incoming = std::move(inbox_.front());
        inbox_.pop_front();
        return incoming;
    }

    void pause() override { exchange(0.001); }

private:
    Rank rank() const { return link_ ? link_->rank() : 0; }

    RunEnding lead(const RankRoles& roles) {
        RunEnding end;
        try {
            end = roles.coordinate(*this);
        } catch (const std::exception& error) {
            Fatal fatal = fatal_for(error);
            end = {fatal.ending, std::move(fatal.message)};
        }
        broadcast(Stop{end});
        return end;
    }

    RunEnding follow() {
        while (!stop_) report_failure_of([&] { exchange(nap()); });
        return stop_->ending;
    }

    template <class Action>
    void report_failure_of(const Action& action) {
        try {
            action();
        } catch (const std::exception& error) {
            mailbox_.to_coordinator(fatal_for(error));
        }
    }

    /// MPI cannot wake a sleeping thread, so it is polled: less often the longer it has been quiet.
    double nap() const {
        if (!link_) return 1;
        if (link_->is_transferring() && now() - last_traffic_ < 10) return shortest_nap;
        return std::clamp((now() - last_traffic_) * nap_per_idle_second, shortest_nap, longest_nap);
    }

    void exchange(double wait_seconds) {
        for (Mailbox::Letter& letter : mailbox_.take(wait_seconds))
            route(letter.to, std::move(letter.message));
        while (link_ && inbox_.size() < 1024) {
            auto packet = link_->poll();
            if (!packet) break;
            last_traffic_ = now();
            accept(packet->from, decode(std::move(packet->bytes)));
        }
    }

    void route(Rank to, AnyMessage message) {
        if (to == rank()) return accept(to, std::move(message));
        last_traffic_ = now();
        link_->send(to, std::make_shared<const std::string>(encode(message)));
    }

    void accept(Rank from, AnyMessage message) {
        if (auto* report = std::get_if<ToCoordinator>(&message)) {
            inbox_.push_back({from, std::move(*report)});
            return;
        }
        auto& order = std::get<ToWorker>(message);
        if (const auto* stop = std::get_if<Stop>(&order)) stop_ = *stop;
        if (worker_) worker_->deliver(std::move(order));
    }

    SuspensionWatch suspensions_;
    Mailbox mailbox_;
    Link* link_;
    std::unique_ptr<Worker> worker_;
    std::deque<Incoming> inbox_;
    std::optional<Stop> stop_;
    double last_traffic_ = steady_seconds();
};

}  // namespace

Fatal fatal_for(const std::exception& error) {
    if (const auto* interruption = dynamic_cast<const Interruption*>(&error))
        return {error.what(), interruption->ending};
    return {error.what(),
            dynamic_cast<const InputError*>(&error) != nullptr ? Ending::refused : Ending::failed};
}

RunEnding run_rank(const RankRoles& roles, Link* link, const std::stop_token& stop) {
    return Node(link).run(roles, stop);
}

}  // namespace tutti::detail
