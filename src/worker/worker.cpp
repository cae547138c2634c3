#include "worker/worker.h"

#include <algorithm>
#include <chrono>

#include "worker/device_driver.h"
#include "worker/device_probe.h"

namespace tutti {
namespace {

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
        if (welcome.job) job_ = std::make_shared<const Job>(std::move(*welcome.job));
        outbox_.to_coordinator(probe_.survey(job_.get(), filter_, inbox_.stop_token()));
    }

    void handle(Assign& assignment) {
        if (!job_) return;
        assignment_ = std::move(assignment);
        board_ = std::make_unique<TaskBoard>(job_, rank_, assignment_, outbox_);
        for (std::uint32_t device = 0; device < assignment_.devices.size(); ++device) {
            threads_.emplace_back([this, device](const std::stop_token& stop) {
                run_and_report(outbox_,
                               [&] { drive_device(*job_, assignment_, device, *board_, outbox_, stop); });
            });
        }
        threads_.emplace_back([this](const std::stop_token& stop) { beat(stop); });
    }

    void handle(Build& order) {
        if (board_) board_->shelf().build(std::move(order));
    }
    void handle(Delivery& delivery) {
        if (board_) board_->shelf().receive(std::move(delivery));
    }
    void handle(Stop& /*stop*/) {
        for (std::jthread& thread : threads_) thread.request_stop();
    }
    template <class Message>
    void handle(Message& message) {
        if (board_) board_->post(message);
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
    std::shared_ptr<const Job> job_;
    Assign assignment_;
    DeviceProbe probe_;
    std::unique_ptr<TaskBoard> board_;
    std::vector<std::jthread> threads_;
    WorkQueue inbox_;
};

}  // namespace

std::unique_ptr<Worker> start_worker(Rank rank, DeviceFilter filter, Outbox& outbox) {
    return std::make_unique<KernelWorker>(rank, std::move(filter), outbox);
}

}  // namespace tutti
