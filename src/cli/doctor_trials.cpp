#include "cli/doctor_trials.h"

#include <fmt/core.h>

#include <array>

#include "backends/traits.h"
#include "job/load.h"
#include "program/prepare.h"
#include "worker/single_run.h"

namespace tutti::detail {
namespace {

constexpr const char* trial_job = R"(
kernel = { file = "FILE", function = "tried", problem_size = 1024, block = 128 }
parameters = { trial = [0, 1, 2, 3, 4, 5] }
constants = { turns = 1 }
measure = { samples = 5, run_timeout = 5 }
verify = { on_device = true }
arguments = [
    { name = "y", type = "float32", size = 1024, access = "write", expect = "x[i ^ 127] * gains[i % 2]" },
    { name = "x", type = "float32", size = 1024, fill = "random" },
    { name = "gains", type = "float32", size = 2, fill = "i + 2", memory = "constant" },
    { name = "rounds", type = "int64", value = "turns" },
]
)";

constexpr const char* trial_kernel = R"(#include "tutti_prelude.h"
#ifdef __cplusplus
#define GAINS
__constant__ float gains[2];
#else
#define GAINS CONSTANT float* gains,
#endif

KERNEL void tried(GLOBAL float* y, GLOBAL const float* x, GAINS int64 rounds) {
    SHARED float tile[128];
    const int i = GLOBAL_ID_X, thread = THREAD_ID_X;
    tile[thread] = x[i];
    BARRIER();
    int last_lane = rounds == 1 ? thread : thread | (TUTTI_WARP_SIZE - 1);
    for (int mask = 1; rounds == 1 && mask < TUTTI_WARP_SIZE; mask *= 2) last_lane |= TUTTI_SHUFFLE_XOR(last_lane, mask);
    float chain = x[i];
    for (int64 turn = 0; turn < (i == 0 ? rounds : 0); ++turn) chain = 0.5f * chain + 1;
    if (last_lane != (thread | (TUTTI_WARP_SIZE - 1)) || chain > 9) return;
    if (trial != 2 || i != 700) y[i] = tile[127 - thread] * gains[i % 2] + (trial == 1 && i == 700);
    if (trial == 3 && i == 0) y[1024] = 1;
    if (trial == 5 && i == 0) y[rounds << 44] = 1;
#if trial == 4
    undeclared();
#endif
}
)";

struct KnownTrial {
    const char* name;
    std::int64_t trial;
    std::int64_t turns;
    Status right_status;
};

// The slow one ends by itself, in case the driver cannot end it.
constexpr std::array known_trials{
    KnownTrial{"a kernel with a barrier, shuffles and constant memory", 0, 1, Status::ok},
    KnownTrial{"one wrong element", 1, 1, Status::wrong_result},
    KnownTrial{"one unwritten element", 2, 1, Status::wrong_result},
    KnownTrial{"a write past the end", 3, 1, Status::out_of_bounds},
    KnownTrial{"an undeclared name", 4, 1, Status::compile_error},
    KnownTrial{"an illegal address", 5, 1, Status::crash},
    KnownTrial{"a kernel that runs too long", 0, 20'000'000'000, Status::timeout},
    KnownTrial{"after those faults, a chain of a million steps", 0, 1'000'000, Status::ok},
    KnownTrial{"a chain of ten million steps", 0, 10'000'000, Status::ok}};

Measurement measure_trial(const KnownTrial& known, const DeviceInfo& device, const std::stop_token& stop) {
    const BackendTraits& backend = traits_of(device.model.backend);
    const std::string file = "trials" + backend.languages.front().extensions.front();
    std::string text = trial_job;
    text.replace(text.find("FILE"), 4, file);
    Job job = read_job({.path = "the test kernel", .folder = "/", .text = text}, {});
    give_file(job, file, trial_kernel);
    const DeviceFilter only{backend.backend, "", std::to_string(device.ordinal)};
    return run_single(prepare_job(std::move(job)), {{"turns", known.turns}}, {{"trial", known.trial}}, only,
                      false, stop)
        .measurement;
}

}  // namespace

std::vector<std::string> try_thoroughly(const DeviceInfo& device, const std::stop_token& stop) {
    const std::string subject =
        fmt::format("{} on {}", traits_of(device.model.backend).title, device.model.name);
    std::vector<std::string> lines{fmt::format("{}: {}; {}; {}; {}", subject, device.uuid, device.driver,
                                               device.toolchain, to_text(device.model.attributes))};
    std::vector<double> chain_times;
    for (const KnownTrial& known : known_trials) {
        const std::string start = fmt::format("{}: {}", subject, known.name);
        try {
            const Measurement result = measure_trial(known, device, stop);
            if (result.status != known.right_status) {
                warn(fmt::format("{}: {} in place of {} ({:.400})", start, name_of(result.status),
                                 name_of(known.right_status), result.message));
            } else if (result.status == Status::ok) {
                lines.push_back(fmt::format("{}: {:.4g} ms", start, result.time_ms));
                if (known.turns > 1) chain_times.push_back(result.time_ms);
            } else {
                lines.push_back(fmt::format("{}: {}", start, name_of(result.status)));
            }
        } catch (const std::runtime_error& error) {
            warn(fmt::format("{}: {:.400}", start, error.what()));
        }
    }
    const double ratio = chain_times.size() == 2 ? chain_times[1] / chain_times[0] : 10;
    if (!(ratio > 3 && ratio < 30))
        warn(fmt::format("{}: ten times the work took {:.2g} times as long, so times cannot be trusted",
                         subject, ratio));
    return lines;
}

}  // namespace tutti::detail
