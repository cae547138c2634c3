#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include "coordinator/compiling/build_queue.h"
#include "protocol/messages.h"

namespace tutti::detail {

/// Has each program compiled once in the whole job, on any rank that has its toolchain and a free slot.
class CompileBroker {
public:
    using Send = std::function<void(Rank builder, Build build)>;
    enum class Order : std::uint8_t {
        arrival,
        slowest_first,  ///< All that is left is known, and a slow compile must not come last.
        leftover,       ///< Its tasks were revoked, but another campaign may wait for the same program.
        parked,         ///< The same, while finals should have the machine to themselves.
    };
    using OrderOf = std::function<Order(std::uint32_t campaign)>;

    explicit CompileBroker(Send send) : send_(std::move(send)) {}

    void add_builder(Rank rank, const std::vector<std::string>& toolchains, std::uint32_t slots);
    /// What a silent rank owed goes to others.
    void set_silent(Rank rank, bool is_silent, double now);
    void request(Rank from, NeedProgram program, double now);
    /// Makes this configuration's program urgent, whether or not it has been asked for yet.
    void hurry(std::uint32_t campaign, const Point& point, double now);
    /// Returns the campaign that a compile was done for, if this message tells of one.
    std::optional<std::uint32_t> on_built(Rank from, const Built& built, double now);
    /// Fills free slots.
    void dispatch(const OrderOf& order_of, double now);

    std::uint32_t slots_for(const std::string& toolchain) const;
    /// Why the run cannot go on, once a program is needed that no healthy rank can compile.
    const std::optional<std::string>& dead_end() const { return dead_end_; }

private:
    struct Builder {
        std::vector<std::string> toolchains;
        int slots = 0;
        int load = 0;
        bool is_silent = false;
        bool has_refused = false;
        std::string machine_fault;  ///< With one, it compiles nothing more, even for itself.

        bool is_sick() const { return !machine_fault.empty(); }
        bool serves_others() const { return !is_silent && !has_refused && !is_sick(); }
        int overload() const { return load - slots; }
    };
    /// The builders and waiting programs of one toolchain.
    struct Pool {
        std::set<std::pair<int, Rank>> by_overload;  ///< Only builders that serve others.
        std::uint32_t slots = 0;
        std::map<std::uint32_t, BuildQueue> queues;  ///< By campaign.
        std::uint32_t last_served = 0;
        CompileModel model;
    };
    /// What one rank has been asked to deliver for one key.
    struct OwedBuilds {
        std::vector<Build> builds;
        std::size_t unanswered = 0;
        bool holds_slot = false;
        double started = 0;
    };

    /// A builder leaves its pools while it changes, since they are sorted by its load.
    void leave_pools(Rank rank);
    void join_pools(Rank rank);
    void add_load(Rank rank, int change);
    void forward(Rank builder, Build build, bool takes_slot, double now);
    void start(const std::string& key, bool is_urgent, double now);
    Rank choose_builder(const Pool& pool, Rank requester) const;
    void set_aside(Rank rank, const std::string& machine_fault);
    void replace_refusing_builder(Rank rank, const std::vector<Build>& builds, double now);
    std::vector<CompileModel::Observation> running_compiles(const Pool& pool, double now) const;
    BuildQueue* next_queue(Pool& pool, const OrderOf& order_of, double now);

    Send send_;
    std::map<Rank, Builder> builders_;
    std::map<std::string, Pool> pools_;                            ///< By toolchain.
    std::unordered_map<std::string, std::vector<Build>> waiting_;  ///< By key: no builder has them yet.
    std::unordered_map<std::string, Rank> holders_;  ///< Who has each key's program, or is making it.
    std::map<std::pair<Rank, std::string>, OwedBuilds> owed_;
    std::set<std::pair<std::uint32_t, Point>> hurried_;  ///< Urgent once they are asked for.
    std::optional<std::string> dead_end_;
};

}  // namespace tutti::detail
