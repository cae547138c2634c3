#include "worker/program_shelf.h"

#include <future>

#include "backends/support_program.h"
#include "worker/helper_programs.h"
#include "worker/interrupted.h"

namespace tutti {

/// Shared with a thread that may be left waiting for a generator when the worker stops.
struct ProgramShelf::Maker {
    explicit Maker(std::shared_ptr<const Job> shared_job) : job(std::move(shared_job)), programs(*job) {}

    std::shared_ptr<const Job> job;
    ProgramMaker programs;
};

void Stock::charge(Measurement& measurement) {
    const bool paid_already = origin == ProgramOrigin::compiled && claimed.exchange(true);
    measurement.program = paid_already ? ProgramOrigin::shared : origin;
    if (measurement.program == ProgramOrigin::compiled)
        measurement.phases.compile_ms = static_cast<float>(binary.compile_ms);
}

ProgramShelf::ProgramShelf(std::shared_ptr<const Job> job, Rank rank, unsigned compile_slots, Outbox& outbox,
                           std::function<void()> on_ready)
    : maker_(std::make_shared<Maker>(std::move(job))),
      rank_(rank),
      outbox_(outbox),
      on_ready_(std::move(on_ready)),
      queue_(outbox),
      pool_(compile_slots, maker_->job->measure.compile_timeout, cache_) {}

ProgramShelf::~ProgramShelf() { queue_.close(); }

void ProgramShelf::open(const OpenCampaign& campaign) {
    queue_.post([this, campaign] { campaigns_[campaign.campaign] = campaign; }, true);
}

Program ProgramShelf::make(Role role, const NeedProgram& wanted) {
    const OpenCampaign& campaign = campaigns_.at(wanted.campaign);
    const Backend backend = campaign.model.backend;
    NamedValues constants = campaign.constants;
    for (const auto& [name, value] : wanted.other_constants) set_value(constants, name, value);
    std::packaged_task<Program()> making([maker = maker_, role, wanted, constants, model = campaign.model] {
        const Job& job = *maker->job;
        const NamedValues configuration =
            wanted.point.empty() ? NamedValues() : values_at(job.parameters, wanted.point);
        return maker->programs.make(role, constants, configuration, model,
                                    toolchain_for(job, role, model.backend, wanted.toolchain));
    });
    std::future<Program> program = making.get_future();
    if (source_of(*maker_->job, role, backend).generator.empty()) {
        making();
    } else {
        std::thread(std::move(making)).detach();
    }
    while (program.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
        if (queue_.stop_token().stop_requested()) throw Interrupted();
    }
    return program.get();
}

std::shared_ptr<Stock> ProgramShelf::keep(const std::string& key, Binary binary, ProgramOrigin origin) {
    if (const auto held = stock_.find(key); held != stock_.end()) return held->second;
    constexpr std::size_t most_bytes = std::size_t{256} << 20;
    const auto size_of_stock = [](const Binary& kept) {
        return 512 + kept.image.size() + kept.message.size();
    };
    while (stock_bytes_ > most_bytes) {
        stock_bytes_ -= size_of_stock(stock_.extract(oldest_first_.front()).mapped()->binary);
        oldest_first_.pop_front();
    }
    stock_bytes_ += size_of_stock(binary);
    oldest_first_.push_back(key);
    auto& stock = stock_[key] = std::make_shared<Stock>();
    stock->binary = std::move(binary);
    stock->origin = origin;
    return stock;
}

std::shared_ptr<Stock> ProgramShelf::find(const std::string& key) {
    if (const auto held = stock_.find(key); held != stock_.end()) return held->second;
    // The pool writes to the cache before it reports, and that program is not an old one.
    if (compiling_.contains(key)) return nullptr;
    std::optional<Binary> cached = cache_.find(key);
    return cached ? keep(key, std::move(*cached), ProgramOrigin::cached) : nullptr;
}

void ProgramShelf::find_or_compile(Program program, bool urgent, const Waiter& waiter) {
    const std::string key = program.key;
    if (const auto stock = find(key)) return waiter(stock, false);
    std::vector<Waiter>& waiters = compiling_[key];
    waiters.push_back(waiter);
    if (waiters.size() > 1) return;
    pool_.submit(std::move(program), urgent, [this, key](Binary binary) {
        queue_.post(
            [this, key, binary = std::move(binary)]() mutable {
                const auto stock = keep(key, std::move(binary), ProgramOrigin::compiled);
                cache_.warn_if_unwritable();
                const auto served = compiling_.extract(key);
                for (const Waiter& each : served.mapped()) each(stock, &each == &served.mapped().front());
            },
            true);
    });
}

void ProgramShelf::fulfil(const std::weak_ptr<Ticket>& ticket, const std::shared_ptr<Stock>& stock) {
    const TicketHandle held = ticket.lock();
    if (!held) return;
    held->stock = stock;
    held->ready = true;
    on_ready_();
}

void ProgramShelf::hand_out(const std::string& key, const std::shared_ptr<Stock>& stock) {
    const auto waiting = awaited_.extract(key);
    if (waiting.empty()) return;
    for (const auto& ticket : waiting.mapped()) fulfil(ticket, stock);
}

TicketHandle ProgramShelf::order(Role role, NeedProgram wanted) {
    auto handle = std::make_shared<Ticket>();
    const bool urgent = wanted.urgent;
    queue_.post(
        [this, role, wanted = std::move(wanted), ticket = std::weak_ptr(handle)]() mutable {
            if (ticket.expired()) return;
            Program program = make(role, wanted);
            if (role != Role::kernel)
                return find_or_compile(std::move(program), true,
                                       [this, ticket](const auto& stock, bool) { fulfil(ticket, stock); });
            wanted.key = program.key;
            const bool asked = awaited_.contains(wanted.key);
            if (const auto stock = asked ? nullptr : find(wanted.key)) return fulfil(ticket, stock);
            awaited_[wanted.key].push_back(ticket);
            if (!asked) outbox_.to_coordinator(std::move(wanted));
        },
        urgent);
    return handle;
}

TicketHandle ProgramShelf::order_support(const DeviceInfo& device) {
    auto handle = std::make_shared<Ticket>();
    queue_.post(
        [this, program = support_program(device), ticket = std::weak_ptr(handle)] {
            find_or_compile(program, true,
                            [this, ticket](const auto& stock, bool) { fulfil(ticket, stock); });
        },
        true);
    return handle;
}

void ProgramShelf::build(Build order) {
    queue_.post(
        [this, order = std::move(order)] {
            const std::string& key = order.program.key;
            const Waiter deliver = [this, key, recipient = order.recipient](
                                       const std::shared_ptr<Stock>& stock, bool compiled_for_it) {
                if (recipient == rank_) {
                    hand_out(key, stock);
                } else {
                    if (compiled_for_it) stock->claimed = true;
                    const bool is_second_hand = stock->origin == ProgramOrigin::compiled && !compiled_for_it;
                    outbox_.to_worker(
                        recipient,
                        Delivery{key, stock->binary, is_second_hand ? ProgramOrigin::shared : stock->origin});
                }
                outbox_.to_coordinator(Built{key, compiled_for_it ? stock->binary.compile_ms : 0});
            };
            if (const auto stock = find(key)) return deliver(stock, false);
            Program program = make(Role::kernel, order.program);
            // Another key means that this rank sees something else, such as no generator.
            if (program.key != key && order.recipient != rank_)
                return outbox_.to_coordinator(Built{key, 0, true});
            if (program.key != key) program.reusable = false;
            program.key = key;
            find_or_compile(std::move(program), order.program.urgent, deliver);
        },
        true);
}

void ProgramShelf::receive(Delivery delivery) {
    queue_.post(
        [this, delivery = std::move(delivery)]() mutable {
            const auto stock = keep(delivery.key, std::move(delivery.binary), delivery.origin);
            hand_out(delivery.key, stock);
            cache_.store(delivery.key, stock->binary);
            cache_.warn_if_unwritable();
        },
        true);
}

}  // namespace tutti
