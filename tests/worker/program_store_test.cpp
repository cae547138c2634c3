#include "worker/compiling/program_store.h"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include <csignal>
#include <future>
#include <mutex>

#include "support/fake_device.h"

namespace tutti::detail::testing {
namespace {

class RecordingOutbox final : public Outbox {
public:
    void to_coordinator(ToCoordinator message) override {
        const std::lock_guard lock(mutex_);
        for_coordinator_.push_back(std::move(message));
    }
    void to_worker(Rank /*rank*/, ToWorker message) override {
        const std::lock_guard lock(mutex_);
        deliveries_.push_back(std::get<Delivery>(std::move(message)));
    }

    template <class Message>
    std::vector<Message> sent() {
        const std::lock_guard lock(mutex_);
        std::vector<Message> found;
        for (const ToCoordinator& message : for_coordinator_) {
            if (const auto* one = std::get_if<Message>(&message)) found.push_back(*one);
        }
        return found;
    }
    std::vector<Delivery> deliveries() {
        const std::lock_guard lock(mutex_);
        return deliveries_;
    }

private:
    std::mutex mutex_;
    std::vector<ToCoordinator> for_coordinator_;
    std::vector<Delivery> deliveries_;
};

struct Compile {
    Program program;
    CompileQueue::Done done;
};

/// Only notes what is asked of it. The test ends each compile.
struct ManualCompiler final : CompileQueue {
    explicit ManualCompiler(std::vector<Compile>& list) : compiles(list) {}
    void submit(Program program, bool /*urgent*/, Done done) override {
        compiles.push_back({std::move(program), std::move(done)});
    }
    std::vector<Compile>& compiles;
};

constexpr Rank this_rank = 1;
constexpr Rank other_rank = 2;

/// Each of its helpers returns only when the store has dealt with the call.
class Programs : public ::testing::Test {
protected:
    Programs() { start(scratch.path("cache")); }

    /// Like a new run, it begins with nothing in memory.
    void start(const std::string& cache_folder) {
        store.reset();
        cache = std::make_unique<BinaryCache>(cache_folder, 1);
        store = std::make_unique<ProgramStore>(job, this_rank, outbox, *cache,
                                               std::make_unique<ManualCompiler>(compiles));
        store->open({0, {}, fake_device_info().model});
        store->receive({marker_key(), {.reusable = false}});
    }

    std::string marker_key() const {
        return ProgramMaker(job)
            .make(Role::kernel, {}, values_at(job.parameters, marker.point), fake_device_info().model, "fake")
            .key;
    }

    /// Orders a program that is in memory. That is not urgent, so it comes after all earlier work.
    void settle() {
        const auto arrival = std::make_shared<std::promise<void>>();
        std::future<void> arrived = arrival->get_future();
        const auto pending = std::make_shared<PendingProgram>([arrival] { arrival->set_value(); });
        store->order(Role::kernel, marker, pending);
        arrived.wait();
    }

    static NeedProgram kernel(std::uint32_t mode, std::uint32_t unused = 0) {
        return {.toolchain = "fake", .point = {mode, unused}};
    }

    ProgramHandle order(const NeedProgram& wanted, Role role = Role::kernel) {
        auto pending = std::make_shared<PendingProgram>([] {});
        store->order(role, wanted, pending);
        settle();
        return pending;
    }
    void build(const NeedProgram& wanted, Rank recipient) {
        store->build({wanted, recipient});
        settle();
    }
    void receive(const std::string& key) {
        store->receive({key, {.image = "delivered"}, ProgramOrigin::shared});
        settle();
    }
    void end_compile(Binary binary = {.image = "compiled", .compile_ms = 7}) {
        compiles.back().done(std::move(binary));
        settle();
    }
    NeedProgram last_request() { return outbox.sent<NeedProgram>().back(); }

    static Measurement charged_for(const ProgramHandle& pending) {
        Measurement measurement;
        pending->get()->charge(measurement);
        return measurement;
    }

    const NeedProgram marker = kernel(15);
    Scratch scratch;
    Job job = fake_job({.tables = "[verify]\nverifier = { file = 'check.c', function = 'verifier' }\n"});
    RecordingOutbox outbox;
    std::vector<Compile> compiles;
    std::unique_ptr<BinaryCache> cache;
    std::unique_ptr<ProgramStore> store;
};

TEST_F(Programs, EqualProgramsAreAskedForCompiledAndChargedOnce) {
    const ProgramHandle first = order(kernel(1, 0));
    const ProgramHandle twin = order(kernel(1, 1));
    ASSERT_EQ(outbox.sent<NeedProgram>().size(), 1U);
    EXPECT_TRUE(compiles.empty()) << "the coordinator picks who compiles";
    build(last_request(), this_rank);
    ASSERT_EQ(compiles.size(), 1U);
    EXPECT_FALSE(first->has_arrived());
    end_compile();

    ASSERT_TRUE(first->has_arrived());
    ASSERT_EQ(twin->get(), first->get());
    EXPECT_EQ(charged_for(twin).phases.compile_ms, 7);
    EXPECT_EQ(charged_for(first).phases.compile_ms, 0);
    EXPECT_EQ(charged_for(first).program, ProgramOrigin::shared);
    EXPECT_EQ(order(kernel(1))->get(), first->get());
    EXPECT_FALSE(order(kernel(2))->has_arrived());
}

TEST_F(Programs, TheRankThatCausedACompilePaysForIt) {
    const ProgramHandle own = order(kernel(1));
    for (const Rank recipient : {other_rank, other_rank + 1, this_rank}) build(last_request(), recipient);
    ASSERT_EQ(compiles.size(), 1U);
    end_compile();

    const std::vector<Delivery> deliveries = outbox.deliveries();
    ASSERT_EQ(deliveries.size(), 2U);
    EXPECT_EQ(deliveries[0].binary.image, "compiled");
    EXPECT_EQ(deliveries[0].origin, ProgramOrigin::compiled);
    EXPECT_EQ(deliveries[1].origin, ProgramOrigin::shared);
    ASSERT_TRUE(own->has_arrived());
    EXPECT_EQ(charged_for(own).program, ProgramOrigin::shared);
    std::vector<double> reported_ms;
    for (const Built& built : outbox.sent<Built>()) reported_ms.push_back(built.compile_ms);
    EXPECT_EQ(reported_ms, (std::vector<double>{7, 0, 0}));
}

TEST_F(Programs, ADeliveryServesItsOrderAndTheNextRun) {
    const ProgramHandle pending = order(kernel(1));
    receive(last_request().key);
    ASSERT_TRUE(pending->has_arrived());

    start(scratch.path("cache"));
    const ProgramHandle later = order(kernel(1));
    ASSERT_TRUE(later->has_arrived());
    EXPECT_EQ(later->get()->binary.image, "delivered");
    EXPECT_EQ(charged_for(later).program, ProgramOrigin::cached);
    EXPECT_EQ(outbox.sent<NeedProgram>().size(), 1U);
}

TEST_F(Programs, AFailedCompileArrivesLikeAnyOther) {
    const ProgramHandle pending = order(kernel(1));
    build(last_request(), this_rank);
    end_compile({Status::compile_error, "undeclared"});
    ASSERT_TRUE(pending->has_arrived());
    EXPECT_EQ(pending->get()->binary.message, "undeclared");
}

TEST_F(Programs, AVerifierIsCompiledWithoutAsking) {
    const ProgramHandle pending = order({.toolchain = "fake"}, Role::verifier);
    ASSERT_EQ(compiles.size(), 1U);
    EXPECT_EQ(compiles[0].program.functions, std::vector<std::string>{"verifier"});
    end_compile();
    EXPECT_TRUE(pending->has_arrived());
    EXPECT_TRUE(outbox.sent<NeedProgram>().empty());
}

TEST_F(Programs, AProgramThatComesOutDifferentlyIsRefusedToOthersAndNeverCached) {
    NeedProgram wanted = kernel(1);
    wanted.key = "another key";
    build(wanted, other_rank);
    EXPECT_TRUE(outbox.sent<Built>().at(0).refused);
    EXPECT_TRUE(compiles.empty());
    build(wanted, this_rank);
    EXPECT_FALSE(compiles.at(0).program.reusable);
}

TEST_F(Programs, ADroppedOrderIsNotAskedFor) {
    store->order(Role::kernel, kernel(1), {});
    settle();
    EXPECT_TRUE(outbox.sent<NeedProgram>().empty());
}

TEST_F(Programs, AnUnwritableCacheGivesOneWarning) {
    start(scratch.write("not a folder", ""));
    receive("one");
    receive("two");
    const std::vector<Warning> warnings = outbox.sent<Warning>();
    ASSERT_EQ(warnings.size(), 1U);
    EXPECT_TRUE(warnings[0].message.starts_with("binaries are not being cached")) << warnings[0].message;
}

TEST_F(Programs, ARunningGeneratorEndsWithTheStore) {
    store.reset();
    const std::string pipe = scratch.path("pipe");
    ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
    job.kernel.sources[0].generator = {"sh", "-c", "echo $$ > " + pipe + "; exec sleep 1000"};
    store = std::make_unique<ProgramStore>(job, this_rank, outbox, *cache,
                                           std::make_unique<ManualCompiler>(compiles));
    store->open({0, {}, fake_device_info().model});
    const auto pending = std::make_shared<PendingProgram>([] {});
    store->order(Role::kernel, kernel(1), pending);
    const pid_t generator = std::stoi(read_file(pipe));
    store.reset();
    EXPECT_EQ(::kill(generator, 0), -1);
    EXPECT_TRUE(outbox.sent<NeedProgram>().empty());
}

TEST_F(Programs, AnErrorOnItsThreadReachesTheCoordinator) {
    order({.toolchain = "fake"}, Role::reference);
    EXPECT_NE(outbox.sent<Fatal>().at(0).message.find("no code for this role"), std::string::npos);
}

}  // namespace
}  // namespace tutti::detail::testing
