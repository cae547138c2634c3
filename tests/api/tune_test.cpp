#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>
#include <future>
#include <map>
#include <thread>

#include "api/jobs.h"

namespace tutti::test {
namespace {

std::map<std::int64_t, std::string> statuses_in(const Results& results) {
    std::map<std::int64_t, std::string> statuses;
    for (const Row& row : results.rows())
        statuses[std::get<std::int64_t>(row.configuration.at("p"))] = row.status;
    return statuses;
}

const std::map<std::int64_t, std::string> right_statuses{
    {1, "ok"}, {2, "ok"}, {3, "wrong_result"}, {4, "crash"}};

std::ptrdiff_t entries_in(const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
}

std::vector<void (*)(int)> signal_handling() {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    std::vector<void (*)(int)> handlers;
    for (int number = 1; number < 32; ++number) {
        struct sigaction action {};
        sigaction(number, nullptr, &action);
        handlers.push_back(sigismember(&blocked, number) == 1 ? SIG_ERR : action.sa_handler);
    }
    return handlers;
}

TEST_F(Api, TunesInMemoryAndAnswersQueries) {
    std::vector<Progress> reports;
    const Outcome outcome =
        tune(doubling_job(), {.on_progress = [&](const Progress& now) { reports.push_back(now); }});
    ASSERT_TRUE(outcome.ok()) << outcome.message;
    EXPECT_EQ(statuses_in(outcome.results), right_statuses);
    EXPECT_TRUE(reports.back().is_last);
    EXPECT_EQ(reports.back().finished, 4U);

    EXPECT_EQ(outcome.results.winners({.top = 9}).size(), 2U);
    const Row largest = outcome.results.winners({.metric = "twice", .maximize = true}).at(0);
    EXPECT_EQ(largest.columns.at("twice"), Value(4.0));
    EXPECT_EQ(outcome.results.winners({.where = "p < 2"}).at(0).configuration, (Values{{"p", 1}}));
    EXPECT_EQ(outcome.results.rows("status != 'ok'").size(), 2U);
    EXPECT_THAT(outcome.results.summary(), ::testing::HasSubstr("wrong_result"));
    EXPECT_THROW(outcome.results.rows("q > 1"), InputError);
    EXPECT_THROW(outcome.results.winners({.metric = "thrice"}), InputError);
}

TEST_F(Api, LeavesTheProcessAsItWas) {
    const auto handling = signal_handling();
    const std::ptrdiff_t descriptors = entries_in("/proc/self/fd");
    const std::ptrdiff_t threads = entries_in("/proc/self/task");
    ::testing::internal::CaptureStdout();
    ::testing::internal::CaptureStderr();
    const Job job = doubling_job().set("metrics.broken", "1 / (p - 1)");
    const bool is_done = tune(job, {.output = folder / "r.h5"}).ok();
    const tutti::Run crashed = run(job, {{"p", 4}});
    const std::string refusal = refusal_of([&] { Results::open(TUTTI_SOURCE_DIR "/README.md"); });
    EXPECT_EQ(::testing::internal::GetCapturedStdout() + ::testing::internal::GetCapturedStderr(), "");

    EXPECT_TRUE(is_done);
    EXPECT_EQ(crashed.row.status, "crash");
    EXPECT_THAT(refusal, ::testing::HasSubstr("README.md"));
    EXPECT_EQ(signal_handling(), handling);
    EXPECT_EQ(entries_in("/proc/self/fd"), descriptors);
    EXPECT_EQ(entries_in("/proc/self/task"), threads);
    EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
}

TEST_F(Api, ThreadsTuneAtOnceAndGetTheirOwnWarnings) {
    const auto tune_one = [&](const std::string& name) {
        std::string warnings;
        const std::thread::id caller = std::this_thread::get_id();
        const auto note = [&](const std::string& message) {
            EXPECT_EQ(std::this_thread::get_id(), caller);
            warnings += message;
        };
        const Job job = doubling_job().set("metrics." + name, "1 / (p - 1)");
        EXPECT_TRUE(tune(job, {.output = folder / (name + ".h5"), .on_warning = note}).ok());
        EXPECT_EQ(statuses_in(Results::open(folder / (name + ".h5"))), right_statuses);
        return warnings;
    };
    auto first = std::async(std::launch::async, tune_one, "alpha");
    auto second = std::async(std::launch::async, tune_one, "beta");
    using ::testing::AllOf, ::testing::HasSubstr, ::testing::Not;
    EXPECT_THAT(first.get(), AllOf(HasSubstr("alpha"), Not(HasSubstr("beta"))));
    EXPECT_THAT(second.get(), AllOf(HasSubstr("beta"), Not(HasSubstr("alpha"))));
}

TEST_F(Api, AStoppedRunResumes) {
    std::stop_source source;
    TuneOptions options{.output = folder / "r.h5",
                        .stop = source.get_token(),
                        .on_progress = [&](const Progress&) { source.request_stop(); }};
    EXPECT_EQ(tune(doubling_job(), options).state, Outcome::State::stopped);
    EXPECT_EQ(tune(doubling_job(), options).state, Outcome::State::stopped);
    EXPECT_THROW(run(doubling_job(), {}, {.stop = source.get_token()}), StoppedError);
    EXPECT_EQ(statuses_in(tune(doubling_job(), {.output = options.output}).results), right_statuses);

    const Job changed = doubling_job().add_file("inc/factor.h", "#define FACTOR 2\n");
    EXPECT_THAT(refusal_of([&] { return tune(changed, {.output = options.output}); }),
                ::testing::HasSubstr("factor.h"));
}

TEST_F(Api, ACallbacksExceptionComesBackAndTheResultsStay) {
    struct Mine {};
    const auto give_up = [](const std::string&) { throw Mine(); };
    const Job job = doubling_job().set("metrics.broken", "1 / (p - 1)");
    EXPECT_THROW((void)tune(job, {.output = folder / "r.h5", .on_warning = give_up}), Mine);
    EXPECT_EQ(statuses_in(Results::open(folder / "r.h5")).at(1), "ok");
    EXPECT_FALSE(std::filesystem::exists(folder / "r.h5.journal"));
}

TEST_F(Api, FailuresAreTyped) {
    const Outcome hopeless = tune(doubling_job().set("parameters.p", {3, 4}));
    EXPECT_EQ(hopeless.state, Outcome::State::failed);
    EXPECT_EQ(hopeless.results.rows().size(), 2U);
    EXPECT_TRUE(hopeless.results.winners().empty());

    const Devices none{.device = "no such card"};
    EXPECT_EQ(tune(doubling_job(), {.devices = none}).state, Outcome::State::failed);
    EXPECT_THROW(run(doubling_job(), {}, {.devices = none}), MachineError);
    EXPECT_THROW((void)tune(doubling_job(), {.devices = {.backend = "metal"}}), InputError);
    EXPECT_THROW(run(doubling_job(), {{"q", 1}}), InputError);
    EXPECT_THAT(refusal_of([] { return tune(doubling_job(), {.communicator = 0}); }),
                ::testing::HasSubstr("MPI is not running"));
}

TEST_F(Api, RunGivesTheOutputsRightOrWrong) {
    EXPECT_EQ(run(doubling_job()).outputs.at("y").as<float>(), (std::vector<float>{2, 4, 6, 8}));
    const tutti::Run wrong = run(doubling_job(), {{"p", 3}});
    EXPECT_EQ(wrong.row.status, "wrong_result");
    EXPECT_EQ(wrong.outputs.at("y").as<float>(), (std::vector<float>{3, 6, 9, 12}));
}

}  // namespace
}  // namespace tutti::test
