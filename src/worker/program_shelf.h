#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "protocol/messages.h"
#include "worker/compile_pool.h"
#include "worker/work_queue.h"

namespace tutti {

/// A binary in this rank's memory.
struct Stock {
    Binary binary;
    ProgramOrigin origin = ProgramOrigin::compiled;
    std::atomic<bool> claimed = false;

    /// Only the first trial of a program is charged for its compile.
    void charge(Measurement& measurement);
};

/// A program that has been ordered. Dropping the last handle cancels what has not begun.
struct Ticket {
    std::atomic<bool> ready = false;
    std::shared_ptr<Stock> stock;  ///< Set before `ready`.
};
using TicketHandle = std::shared_ptr<Ticket>;

/// Gets this rank its programs from memory, the cache or whichever rank the coordinator picks, and builds
/// programs for others. Safe to call from any thread.
class ProgramShelf {
public:
    /// `on_ready` is called whenever a ticket becomes ready.
    ProgramShelf(std::shared_ptr<const Job> job, Rank rank, unsigned compile_slots, Outbox& outbox,
                 std::function<void()> on_ready);
    ~ProgramShelf();

    void open(const OpenCampaign& campaign);
    /// `wanted` has no key yet. References and verifiers are compiled here, for this rank's CPU or device.
    TicketHandle order(Role role, NeedProgram wanted);
    TicketHandle order_support(const DeviceInfo& device);
    void build(Build order);
    void receive(Delivery delivery);

private:
    using Waiter = std::function<void(const std::shared_ptr<Stock>&, bool compiled_for_it)>;

    // All of these run on the queue's thread, which alone touches the maps.
    Program make(Role role, const NeedProgram& wanted);
    std::shared_ptr<Stock> find(const std::string& key);
    std::shared_ptr<Stock> keep(const std::string& key, Binary binary, ProgramOrigin origin);
    void find_or_compile(Program program, bool urgent, const Waiter& waiter);
    void fulfil(const std::weak_ptr<Ticket>& ticket, const std::shared_ptr<Stock>& stock);
    void hand_out(const std::string& key, const std::shared_ptr<Stock>& stock);

    struct Maker;
    std::shared_ptr<Maker> maker_;
    Rank rank_;
    Outbox& outbox_;
    std::function<void()> on_ready_;
    std::map<std::uint32_t, OpenCampaign> campaigns_;
    std::map<std::string, std::shared_ptr<Stock>> stock_;
    std::list<std::string> oldest_first_;
    std::size_t stock_bytes_ = 0;
    std::map<std::string, std::vector<std::weak_ptr<Ticket>>> awaited_;
    std::map<std::string, std::vector<Waiter>> compiling_;
    BinaryCache cache_;
    WorkQueue queue_;
    CompilePool pool_;
};

}  // namespace tutti
