#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "worker/compiling/compile_pool.h"
#include "worker/compiling/program_supplier.h"
#include "worker/work_queue.h"

namespace tutti::detail {

/// Gets this rank its programs, and builds programs for others. Safe to call from any thread.
///
/// A kernel that is neither in memory nor in the cache is asked of the coordinator. That picks a rank,
/// perhaps this one, to `build` it, so that the cluster compiles each program once. References, verifiers and
/// the support program are helpers, which are compiled here, for this rank's CPU or device, unless this
/// machine is at fault. Such a fault goes to the coordinator, and never to whoever ordered the program.
class ProgramStore final : public ProgramSupplier {
public:
    ProgramStore(const Job& job, Rank rank, Outbox& outbox, BinaryCache& cache,
                 std::unique_ptr<CompileQueue> compiler);
    ~ProgramStore() override;

    void open(const OpenCampaign& campaign) override;
    void order(Role role, NeedProgram wanted, std::weak_ptr<PendingProgram> pending) override;
    void order_support(const DeviceInfo& device, std::weak_ptr<PendingProgram> pending) override;
    void build(Build order);
    void receive(Delivery delivery);
    const ProgramMaker& maker() const { return maker_; }

private:
    using Stored = std::shared_ptr<StoredProgram>;
    /// `compiled_for_it` is true only for the waiter that caused the compile.
    using Waiter = std::function<void(const Stored& program, bool compiled_for_it)>;
    struct Order {
        std::weak_ptr<PendingProgram> pending;
        std::optional<std::uint32_t> campaign;  ///< Whose record gets the program's inputs.
    };

    // All of these run on the queue's thread, which alone touches the maps.
    Program make(Role role, const NeedProgram& wanted);
    Stored find(const std::string& key);
    Stored keep(const std::string& key, Binary binary, ProgramOrigin origin);
    void find_or_compile(Program program, bool urgent, const Waiter& waiter);
    void finish_compile(const std::string& key, Binary binary);
    void supply_helper(const Program& program, const std::string& toolchain, const Order& order);
    void supply_kernel(NeedProgram wanted, const Order& order);
    void ask_for(NeedProgram helper);
    void report_fault(const std::string& key, const Stored& failure);
    void fulfil(const Order& order, const Stored& program);
    void carry_out(const Build& order);
    void deliver(const std::string& key, const Stored& program, Rank recipient, bool compiled_for_it);
    void hand_out(const std::string& key, const Stored& program);

    const Job& job_;
    Rank rank_;
    Outbox& outbox_;
    BinaryCache& cache_;
    std::map<std::uint32_t, OpenCampaign> campaigns_;
    std::map<std::string, Stored> in_memory_;  ///< By Program::key, like the other maps.
    std::list<std::string> oldest_first_;
    std::size_t bytes_in_memory_ = 0;
    std::map<std::string, std::vector<Order>> asked_for_;
    std::vector<NeedProgram> awaiting_a_campaign_;
    std::set<std::pair<std::uint32_t, std::string>> noted_inputs_;
    std::map<std::string, std::vector<Waiter>> compiling_;
    WorkQueue queue_;
    ProgramMaker maker_;
    std::unique_ptr<CompileQueue> compiler_;  ///< Last, since its threads post to the queue.
};

}  // namespace tutti::detail
