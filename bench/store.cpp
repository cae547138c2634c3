// Appends, saves and loads generated results, and prints the speed and peak memory of each step.
// Usage: bench_store [ROWS [SAMPLES_PER_ROW [KEPT.h5]]]. Files go under TMPDIR, so point that at a real disk.

#include "store/store.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <chrono>
#include <ctime>
#include <filesystem>
#include <random>

#include "backends/traits.h"
#include "core/files.h"

namespace {

using namespace tutti::detail;

constexpr std::uint32_t parameter_count = 10;
constexpr std::uint32_t value_count = 8;

CampaignRecord generated_campaign(std::size_t rows) {
    CampaignRecord campaign{.metrics = {"GFLOP/s"}, .space_size = rows, .planned = rows};
    for (std::uint32_t p = 0; p < parameter_count; ++p) {
        Parameter& parameter = campaign.parameters.emplace_back(Parameter{fmt::format("p{}", p), {}});
        for (std::uint32_t k = 0; k < value_count; ++k) parameter.values.emplace_back(std::int64_t{1} << k);
    }
    return campaign;
}

/// One in twenty fails with a compiler message.
Trial generated_trial(std::size_t row, std::size_t samples, std::minstd_rand& random) {
    Trial trial{.point = Point(parameter_count), .finished_s = 0.001 * row};
    for (std::size_t p = 0, rest = row; p < parameter_count; ++p, rest /= value_count)
        trial.point[p] = rest % value_count;
    Measurement& measurement = trial.measurement;
    if (row % 20 == 7) {
        measurement.status = Status::compile_error;
        measurement.message = fmt::format("kernel.cu({}): error: {:x<200}", row, "");
        return trial;
    }
    std::uniform_real_distribution<float> noise(1, 2);
    measurement.time_ms = noise(random);
    measurement.samples_ms.resize(samples);
    for (float& sample : measurement.samples_ms) sample = measurement.time_ms + 0.01 * noise(random);
    trial.metrics = {1000 / measurement.time_ms};
    return trial;
}

template <class Action>
void report_step(const char* name, std::size_t rows, Action action) {
    const auto start = std::chrono::steady_clock::now();
    const std::clock_t cpu_start = std::clock();
    action();
    const double cpu_s = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
    const double wall_s = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("{:<34}{:7.2f} s wall {:7.2f} s CPU {:10.0f} rows/s {:6} MB peak so far\n", name, wall_s,
               cpu_s, rows / wall_s, usage.ru_maxrss * 1024 / 1'000'000);
}

}  // namespace

int main(int argc, char** argv) {
    const std::size_t rows = argc > 1 ? std::stoull(argv[1]) : 1'000'000;
    const std::size_t samples = argc > 2 ? std::stoull(argv[2]) : 10;
    const TemporaryFolder folder;
    const std::string path = argc > 3 ? argv[3] : folder.path() + "/results.h5";

    auto store = open_store(path, true);
    store->append(DeviceRecord{});
    store->append(generated_campaign(rows));
    report_step("append, with a flush after each", rows, [&] {
        std::minstd_rand random(1);
        for (std::size_t row = 0; row < rows; ++row) {
            store->append(generated_trial(row, samples, random));
            store->flush();
        }
    });
    store.reset();
    const auto journal_bytes = std::filesystem::file_size(path + ".journal");
    report_step("resume from the journal", rows, [&] { store = open_store(path, false); });
    report_step("save as HDF5, synced", rows, [&] { store->snapshot(); });
    store.reset();
    Results loaded;
    report_step("load from HDF5", rows, [&] { loaded = load_results(path); });
    fmt::print("journal {} MB, HDF5 {} MB\n", journal_bytes / 1'000'000,
               std::filesystem::file_size(path) / 1'000'000);
    return loaded.campaigns.at(0).trials.size() == rows ? 0 : 1;
}
