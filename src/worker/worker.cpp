#include "worker/worker.h"

#include <algorithm>
#include <chrono>

#include "program/prepare.h"
#include "worker/compiling/memory_limit.h"
#include "worker/compiling/program_store.h"
#include "worker/device/device_driver.h"
#include "worker/device/device_probe.h"

namespace tutti::detail {
namespace {

/// Only device processes read them, and those have the sealed job.
void drop_data_files(Job& job) {
    std::erase_if(job.files, [&](const auto& file) { return is_data_file(job, file.first); });
    job.arrays.clear();
}

/// Messages are handled in order on the inbox's thread. Each device has a thread that runs its tasks.
class KernelWorker final : public Worker {
public:
    KernelWorker(Rank rank, DeviceFilter filter, Outbox& outbox)
        : rank_(rank), filter_(std::move(filter)), outbox_(outbox), inbox_(outbox) {}
    KernelWorker(const KernelWorker&) = delete;
    KernelWorker& operator=(const KernelWorker&) = delete;
    ~KernelWorker() override {
        inbox_.close();
        // All at once, so that the devices' processes end side by side.
        for (std::jthread& thread : threads_) thread.request_stop();
    }

    void deliver(ToWorker message) override {
        inbox_.post([this, message = std::move(message)]() mutable {
            std::visit([this](auto& each) { handle(each); }, message);
        });
    }

private:
    void handle(Welcome& welcome) {
        if (welcome.job) job_ = std::make_unique<Job>(std::move(*welcome.job));
        Hello hello = probe_.survey(job_.get(), filter_, inbox_.stop_token());
        hello.memory = memory_limit();
        outbox_.to_coordinator(std::move(hello));
    }

    void handle(Assign& assignment) {
        if (!job_) return;
        assignment_ = std::move(assignment);
        if (!assignment_.devices.empty()) sealed_job_ = std::make_unique<SealedJob>(*job_);
        drop_data_files(*job_);
        cache_ = std::make_unique<BinaryCache>();
        programs_ = std::make_unique<ProgramStore>(
            *job_, rank_, outbox_, *cache_,
            std::make_unique<CompilePool>(assignment_.compile_slots, job_->measure.compile_timeout, *cache_));
        board_ = std::make_unique<TaskBoard>(*job_, assignment_.devices, *programs_);
        for (std::uint32_t device = 0; device < assignment_.devices.size(); ++device) {
            start_thread([this, device](const std::stop_token& stop) {
                drive_device(*job_, *sealed_job_, assignment_, device, *board_, programs_->maker(), outbox_,
                             stop);
            });
        }
        start_thread([this](const std::stop_token& stop) { beat(stop); });
    }

    void handle(Build& order) {
        if (programs_) programs_->build(std::move(order));
    }
    void handle(Delivery& delivery) {
        if (programs_) programs_->receive(std::move(delivery));
    }
    void handle(Stop& /*stop*/) {
        for (std::jthread& thread : threads_) thread.request_stop();
    }
    template <class Message>
    void handle(Message& message) {
        if (board_) board_->post(message);
    }

    void start_thread(std::function<void(const std::stop_token&)> body) {
        threads_.emplace_back([this, body = std::move(body)](const std::stop_token& stop) {
            run_and_report(outbox_, [&] { body(stop); });
        });
    }

    void beat(const std::stop_token& stop) {
        const std::chrono::duration<double> interval(std::min(job_->measure.lease_timeout / 6, 10.0));
        std::mutex mutex;
        std::condition_variable_any never;
        std::unique_lock lock(mutex);
        while (!never.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); }))
            outbox_.to_coordinator(Heartbeat{});
    }

    Rank rank_;
    DeviceFilter filter_;
    Outbox& outbox_;
    std::unique_ptr<Job> job_;
    std::unique_ptr<SealedJob> sealed_job_;
    Assign assignment_;
    DeviceProbe probe_;
    std::unique_ptr<BinaryCache> cache_;
    // These end in reverse order: first whatever has a thread that calls the ones above it.
    std::unique_ptr<TaskBoard> board_;
    std::unique_ptr<ProgramStore> programs_;
    std::vector<std::jthread> threads_;
    WorkQueue inbox_;
};

}  // namespace

std::unique_ptr<Worker> start_worker(Rank rank, DeviceFilter filter, Outbox& outbox) {
    return std::make_unique<KernelWorker>(rank, std::move(filter), outbox);
}

}  // namespace tutti::detail
