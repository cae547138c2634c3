#include <array>
#include <map>

#include "store/format.h"
#include "store/record_archive.h"
#include "store/record_codec.h"

// The records in a journal of format version 1. The structs are frozen: only their upgrades follow results.h.

namespace tutti::detail::version_1 {
namespace {

using Value = std::variant<std::int64_t, double, bool, std::string>;
using NamedValues = std::vector<std::pair<std::string, Value>>;
using Point = std::vector<std::uint32_t>;

constexpr std::array backends{"cuda", "opencl", "host", "replay"};
constexpr std::array statuses{"ok",    "compile_error", "compile_timeout", "launch_error",
                              "crash", "timeout",       "wrong_result",    "out_of_bounds"};
constexpr std::array origins{ProgramOrigin::compiled, ProgramOrigin::shared, ProgramOrigin::cached};
constexpr std::array states{RunRecord::State::running, RunRecord::State::done, RunRecord::State::stopped,
                            RunRecord::State::failed};
constexpr std::array final_kinds{tutti::detail::Final::Kind::leaders,
                                 tutti::detail::Final::Kind::portability};

struct Job {
    std::string path;
    std::string text;
    std::string kernel_name;
    std::map<std::string, std::string> sources;
    std::vector<std::pair<std::string, std::string>> fingerprint;
    std::string verification;
    bool cold_cache = false;

    void serialize(codec::Input& archive) {
        archive(path, text, kernel_name, sources, fingerprint, verification, cold_cache);
    }
};

struct Run {
    std::uint32_t id = 0;
    std::uint8_t state = 0;
    double started_unix = 0;
    double started_s = 0;
    double ended_s = 0;
    double time_limit_s = 0;
    std::uint32_t ranks = 0;
    std::uint32_t compile_slots = 0;
    std::map<std::string, std::string> environment;

    void serialize(codec::Input& archive) {
        archive(id, state, started_unix, started_s, ended_s, time_limit_s, ranks, compile_slots, environment);
    }
};

struct Model {
    std::uint8_t backend = 0;
    std::string name;
    std::string architecture;
    NamedValues attributes;

    void serialize(codec::Input& archive) { archive(backend, name, architecture, attributes); }
};

struct Device {
    std::uint32_t id = 0;
    Model model;
    std::string uuid;
    std::string host;
    std::int32_t rank = 0;
    std::uint32_t ordinal = 0;
    bool is_gpu = false;
    std::string driver;
    std::string compiler;
    std::string toolchain;
    std::string flag;

    void serialize(codec::Input& archive) {
        archive(id, model, uuid, host, rank, ordinal, is_gpu, driver, compiler, toolchain, flag);
    }
};

struct Campaign {
    std::uint32_t id = 0;
    Model model;
    std::string compiler;
    NamedValues constants;
    std::vector<std::string> listed_constants;
    std::vector<std::int64_t> problem_size;
    std::vector<std::pair<std::string, std::vector<Value>>> parameters;
    std::vector<std::string> metrics;
    std::vector<std::pair<std::string, bool>> objectives;
    std::string strategy;
    std::uint64_t seed = 0;
    std::uint64_t space_size = 0;
    std::uint64_t planned = 0;
    Point baseline;

    void serialize(codec::Input& archive) {
        archive(id, model, compiler, constants, listed_constants, problem_size, parameters, metrics,
                objectives, strategy, seed, space_size, planned, baseline);
    }
};

struct Measurement {
    std::uint8_t status = 0;
    std::string message;
    double time_ms = 0;
    double spread_ms = 0;
    std::vector<float> samples_ms;
    bool cut_short = false;
    std::uint8_t program = 0;
    float compile_ms = 0;
    float setup_ms = 0;
    float verify_ms = 0;
    float benchmark_ms = 0;
    std::int32_t registers = 0;
    std::int32_t spill_bytes = 0;
    std::int32_t shared_bytes = 0;
    std::int32_t clock_mhz = 0;
    std::int32_t memory_clock_mhz = 0;
    std::int32_t temperature_c = 0;
    bool throttled = false;
    double energy_j = 0;
    double power_w = 0;
    double error = 0;

    void serialize(codec::Input& archive) {
        archive(status, message, time_ms, spread_ms, samples_ms, cut_short, program, compile_ms, setup_ms,
                verify_ms, benchmark_ms, registers, spill_bytes, shared_bytes, clock_mhz, memory_clock_mhz,
                temperature_c, throttled, energy_j, power_w, error);
    }
};

struct Trial {
    std::uint32_t campaign = 0;
    std::uint32_t device = 0;
    Point point;
    double finished_s = 0;
    float drift = 0;
    Measurement measurement;
    std::vector<double> metrics;

    void serialize(codec::Input& archive) {
        archive(campaign, device, point, finished_s, drift, measurement, metrics);
    }
};

struct Final {
    std::uint32_t campaign = 0;
    std::uint8_t kind = 0;
    std::uint64_t trials_seen = 0;
    std::vector<Trial> entries;

    void serialize(codec::Input& archive) { archive(campaign, kind, trials_seen, entries); }
};

struct DriftSample {
    std::uint32_t campaign = 0;
    std::uint32_t device = 0;
    double at_s = 0;
    double time_ms = 0;
    double ratio = 0;

    void serialize(codec::Input& archive) { archive(campaign, device, at_s, time_ms, ratio); }
};

struct Attempt {
    std::uint32_t campaign = 0;
    Point point;

    void serialize(codec::Input& archive) { archive(campaign, point); }
};

using Record = std::variant<Job, Run, Device, Campaign, Trial, Final, DriftSample, Attempt>;

template <class List>
auto numbered(const List& list, std::size_t number, const std::string& kind) {
    if (number >= list.size())
        throw InputError("a record has the unknown " + kind + " " + std::to_string(number));
    return list[number];
}

JobRecord upgrade(const Job& job) {
    return {job.path,        job.text,         job.kernel_name, job.sources,
            job.fingerprint, job.verification, job.cold_cache};
}

RunRecord upgrade(const Run& run) {
    return {run.id,           numbered(states, run.state, "run state"),
            run.started_unix, run.started_s,
            run.ended_s,      run.time_limit_s,
            run.ranks,        run.compile_slots,
            run.environment};
}

DeviceModel upgrade(const Model& model) {
    return {Backend(numbered(backends, model.backend, "backend")), model.name, model.architecture,
            model.attributes};
}

DeviceRecord upgrade(const Device& device) {
    const DeviceInfo info{upgrade(device.model), device.uuid,     device.host,
                          device.rank,           device.ordinal,  device.is_gpu,
                          device.driver,         device.compiler, device.toolchain};
    return {device.id, info, device.flag};
}

CampaignRecord upgrade(const Campaign& old) {
    std::vector<Parameter> parameters;
    parameters.reserve(old.parameters.size());
    for (const auto& [name, values] : old.parameters) parameters.push_back({name, values});
    std::vector<Objective> objectives;
    objectives.reserve(old.objectives.size());
    for (const auto& [name, maximize] : old.objectives) objectives.push_back({name, maximize});
    return {old.id,           upgrade(old.model), old.compiler, old.constants, old.listed_constants,
            old.problem_size, parameters,         old.metrics,  objectives,    old.strategy,
            old.seed,         old.space_size,     old.planned,  old.baseline};
}

tutti::detail::Measurement upgrade(Measurement& old) {
    return {.status = stored_status(numbered(statuses, old.status, "status")),
            .message = std::move(old.message),
            .time_ms = old.time_ms,
            .spread_ms = old.spread_ms,
            .samples_ms = std::move(old.samples_ms),
            .cut_short = old.cut_short,
            .program = numbered(origins, old.program, "program origin"),
            .phases = {old.compile_ms, old.setup_ms, old.verify_ms, old.benchmark_ms},
            .resources = {old.registers, old.spill_bytes, old.shared_bytes},
            .telemetry = {old.clock_mhz, old.memory_clock_mhz, old.temperature_c, old.throttled},
            .energy_j = old.energy_j,
            .power_w = old.power_w,
            .error = old.error};
}

tutti::detail::Trial upgrade(Trial& old) {
    return {old.campaign,          old.device, std::move(old.point),
            old.finished_s,        old.drift,  upgrade(old.measurement),
            std::move(old.metrics)};
}

tutti::detail::Final upgrade(Final& old) {
    tutti::detail::Final round{old.campaign, numbered(final_kinds, old.kind, "kind of final"),
                               old.trials_seen};
    for (Trial& entry : old.entries) round.entries.push_back(upgrade(entry));
    return round;
}

tutti::detail::DriftSample upgrade(const DriftSample& sample) {
    return {sample.campaign, sample.device, sample.at_s, sample.time_ms, sample.ratio};
}

tutti::detail::Attempt upgrade(const Attempt& attempt) { return {attempt.campaign, attempt.point}; }

}  // namespace
}  // namespace tutti::detail::version_1

namespace tutti::detail {

Record decode_version_1_record(std::string_view bytes) {
    auto record = codec::decode<version_1::Record>(bytes, codec::Lengths::eight_bytes);
    return std::visit([](auto& old) -> Record { return version_1::upgrade(old); }, record);
}

}  // namespace tutti::detail
