#include "worker/compiling/program_store.h"

#include <algorithm>
#include <utility>

#include "backends/compiler.h"
#include "backends/support_program.h"
#include "backends/traits.h"
#include "worker/helper_programs.h"
#include "worker/interrupted.h"

namespace tutti::detail {
namespace {

std::size_t memory_taken_by(const Binary& binary) {
    constexpr std::size_t for_each_input = 256;
    return 512 + binary.image.size() + binary.message.size() + for_each_input * binary.inputs.size();
}

/// Such a program was made on another rank, for that rank's compiler.
bool has_compiler_for(const Job& job, const Program& helper) {
    if (traits_of(helper.language).compiles_through_driver) return true;
    const std::vector<CompilerIdentity> compilers =
        identify_compilers(helper.language, job.kernel.compiler_for(helper.language));
    return std::ranges::count(compilers, helper.toolchain, &CompilerIdentity::toolchain) > 0;
}

}  // namespace

ProgramStore::ProgramStore(const Job& job, Rank rank, Outbox& outbox, BinaryCache& cache,
                           std::unique_ptr<CompileQueue> compiler)
    : job_(job),
      rank_(rank),
      outbox_(outbox),
      cache_(cache),
      queue_(outbox),
      maker_(job, queue_.stop_token()),
      compiler_(std::move(compiler)) {}

ProgramStore::~ProgramStore() { queue_.close(); }

void ProgramStore::open(const OpenCampaign& campaign) {
    queue_.post(
        [this, campaign] {
            campaigns_[campaign.campaign] = campaign;
            for (NeedProgram& need : std::exchange(awaiting_a_campaign_, {})) ask_for(std::move(need));
        },
        true);
}

Program ProgramStore::make(Role role, const NeedProgram& wanted) {
    const OpenCampaign& campaign = campaigns_.at(wanted.campaign);
    NamedValues constants = campaign.constants;
    for (const auto& [name, value] : wanted.other_constants) set_value(constants, name, value);
    const NamedValues configuration =
        wanted.point.empty() ? NamedValues() : values_at(job_.parameters, wanted.point);
    Program program = maker_.make(role, constants, configuration, campaign.model,
                                  toolchain_for(job_, role, campaign.model.backend, wanted.toolchain));
    // A generator that was stopped is no fault of the configuration's.
    if (queue_.stop_token().stop_requested()) throw Interrupted();
    return program;
}

ProgramStore::Stored ProgramStore::keep(const std::string& key, Binary binary, ProgramOrigin origin) {
    if (const auto held = in_memory_.find(key); held != in_memory_.end()) return held->second;
    // A task keeps its own programs alive, so forgetting one here is safe.
    constexpr std::size_t most_bytes = std::size_t{256} << 20;
    while (bytes_in_memory_ > most_bytes) {
        bytes_in_memory_ -= memory_taken_by(in_memory_.extract(oldest_first_.front()).mapped()->binary);
        oldest_first_.pop_front();
    }
    bytes_in_memory_ += memory_taken_by(binary);
    oldest_first_.push_back(key);
    Stored& program = in_memory_[key] = std::make_shared<StoredProgram>();
    program->binary = std::move(binary);
    program->origin = origin;
    return program;
}

ProgramStore::Stored ProgramStore::find(const std::string& key) {
    if (const auto held = in_memory_.find(key); held != in_memory_.end()) return held->second;
    // The pool writes to the cache before it reports, and that program is not an old one.
    if (compiling_.contains(key)) return nullptr;
    std::optional<Binary> cached = cache_.find(key);
    return cached ? keep(key, std::move(*cached), ProgramOrigin::cached) : nullptr;
}

void ProgramStore::find_or_compile(Program program, bool urgent, const Waiter& waiter) {
    const std::string key = program.key;
    if (const Stored found = find(key)) return waiter(found, false);
    std::vector<Waiter>& waiters = compiling_[key];
    waiters.push_back(waiter);
    if (waiters.size() > 1) return;
    compiler_->submit(std::move(program), urgent, [this, key](Binary binary) {
        queue_.post(
            [this, key, binary = std::move(binary)]() mutable { finish_compile(key, std::move(binary)); },
            true);
    });
}

void ProgramStore::finish_compile(const std::string& key, Binary binary) {
    cache_.warn_if_unwritable();
    Stored program;
    if (binary.is_machine_fault) {
        // It is not kept, since another rank will deliver the real one.
        program = std::make_shared<StoredProgram>();
        program->binary = std::move(binary);
    } else {
        program = keep(key, std::move(binary), ProgramOrigin::compiled);
    }
    const std::vector<Waiter> waiters = std::move(compiling_.extract(key).mapped());
    for (std::size_t k = 0; k < waiters.size(); ++k) waiters[k](program, k == 0);
}

void ProgramStore::fulfil(const Order& order, const Stored& program) {
    const ProgramHandle wanted = order.pending.lock();
    if (!wanted) return;
    if (order.campaign) {
        NamedValues news = input_notes(job_, program->binary);
        std::erase_if(news, [&](const auto& note) {
            return !noted_inputs_.emplace(*order.campaign, to_text(note.second)).second;
        });
        if (!news.empty()) outbox_.to_coordinator(CampaignNotes{*order.campaign, std::move(news)});
    }
    wanted->fulfil(program);
}

void ProgramStore::hand_out(const std::string& key, const Stored& program) {
    const auto waiting = asked_for_.extract(key);
    if (waiting.empty()) return;
    for (const Order& order : waiting.mapped()) fulfil(order, program);
}

void ProgramStore::report_fault(const std::string& key, const Stored& failure) {
    outbox_.to_coordinator(Built{.key = key, .machine_fault = failure->binary.message});
}

/// The coordinator sends each Build for a campaign, and any will do for a helper.
void ProgramStore::ask_for(NeedProgram helper) {
    if (campaigns_.empty()) return awaiting_a_campaign_.push_back(std::move(helper));
    helper.campaign = campaigns_.begin()->first;
    outbox_.to_coordinator(std::move(helper));
}

void ProgramStore::supply_helper(const Program& program, const std::string& toolchain, const Order& order) {
    find_or_compile(program, true, [this, program, toolchain, order](const Stored& stored, bool) {
        if (!stored->binary.is_machine_fault) return fulfil(order, stored);
        report_fault(program.key, stored);
        std::vector<Order>& waiting = asked_for_[program.key];
        waiting.push_back(order);
        if (waiting.size() == 1)
            ask_for({.key = program.key, .toolchain = toolchain, .urgent = true, .helper = program});
    });
}

void ProgramStore::supply_kernel(NeedProgram wanted, const Order& order) {
    wanted.key = make(Role::kernel, wanted).key;
    if (const auto asked = asked_for_.find(wanted.key); asked != asked_for_.end()) {
        asked->second.push_back(order);
    } else if (const Stored found = find(wanted.key)) {
        fulfil(order, found);
    } else {
        asked_for_[wanted.key].push_back(order);
        outbox_.to_coordinator(std::move(wanted));
    }
}

void ProgramStore::order(Role role, NeedProgram wanted, std::weak_ptr<PendingProgram> pending) {
    const bool urgent = wanted.urgent;
    queue_.post(
        [this, role, wanted = std::move(wanted), pending = std::move(pending)]() mutable {
            if (pending.expired()) return;
            const Order order{pending, wanted.campaign};
            if (role == Role::kernel) return supply_kernel(std::move(wanted), order);
            supply_helper(make(role, wanted), wanted.toolchain, order);
        },
        urgent);
}

void ProgramStore::order_support(const DeviceInfo& device, std::weak_ptr<PendingProgram> pending) {
    queue_.post([this, program = support_program(device),
                 pending = std::move(pending)] { supply_helper(program, program.toolchain, {pending}); },
                true);
}

void ProgramStore::deliver(const std::string& key, const Stored& program, Rank recipient,
                           bool compiled_for_it) {
    if (program->binary.is_machine_fault) return report_fault(key, program);
    if (recipient == rank_) {
        hand_out(key, program);
    } else {
        // The compile is charged once in the cluster: to a trial of the rank that caused it.
        if (compiled_for_it) program->is_charged = true;
        const bool is_shared = program->origin == ProgramOrigin::compiled && !compiled_for_it;
        outbox_.to_worker(
            recipient, Delivery{key, program->binary, is_shared ? ProgramOrigin::shared : program->origin});
    }
    outbox_.to_coordinator(Built{key, compiled_for_it ? program->binary.compile_ms : 0});
}

void ProgramStore::carry_out(const Build& order) {
    const std::string& key = order.program.key;
    if (const Stored found = find(key)) return deliver(key, found, order.recipient, false);
    const std::optional<Program>& helper = order.program.helper;
    if (helper && !has_compiler_for(job_, *helper)) return outbox_.to_coordinator(Built{key, 0, true});
    Program program = helper ? *helper : make(Role::kernel, order.program);
    if (program.key != key) {
        // This rank sees something else, such as no generator.
        if (order.recipient != rank_) return outbox_.to_coordinator(Built{key, 0, true});
        // Its own source changed since it asked. The task gets this one, and no cache keeps it under the old
        // key.
        program.reusable = false;
        program.key = key;
    }
    find_or_compile(std::move(program), order.program.urgent,
                    [this, key, recipient = order.recipient](const Stored& stored, bool compiled_for_it) {
                        deliver(key, stored, recipient, compiled_for_it);
                    });
}

void ProgramStore::build(Build order) {
    queue_.post([this, order = std::move(order)] { carry_out(order); }, true);
}

void ProgramStore::receive(Delivery delivery) {
    queue_.post(
        [this, delivery = std::move(delivery)]() mutable {
            const Stored program = keep(delivery.key, std::move(delivery.binary), delivery.origin);
            hand_out(delivery.key, program);
            // Where ranks share a cache, the builder has stored it.
            if (!cache_.find(delivery.key)) cache_.store(delivery.key, program->binary);
            cache_.warn_if_unwritable();
        },
        true);
}

}  // namespace tutti::detail
