#pragma once

#include <string>
#include <vector>

#include "store/record_codec.h"
#include "store/results.h"

namespace tutti::detail::testing {

/// Not UTF-8, with a zero byte, and with the bytes that stand for one in the file.
inline const std::string awkward_text("line 1\n\xff\xfe caf\xc3\xa9 \0 \xc0\x80 \xc0", 22);

inline Trial sample_trial(std::uint32_t number) {
    Trial trial{0, number % 2, {number % 3, number % 2, number % 2, number % 4}, 0.5 + number, 1.25F};
    trial.measurement = {Status::ok,
                         "",
                         2.0 + number,
                         0.125,
                         {1.5F, 2.0F + number, 9.0F},
                         number == 1,
                         static_cast<ProgramOrigin>(number % 3),
                         {10, 20, 30, 40},
                         {32, 8, 1024},
                         {1410, 1215, 55, number == 1},
                         0.75,
                         250,
                         1e-7};
    trial.metrics = {100.0 + number, 7};
    if (number % 3 == 2) trial.measurement = {Status::compile_error, awkward_text};
    return trial;
}

/// Every kind of record, with no field at its default. tests/fixtures/format_1 holds these: never change
/// them.
inline std::vector<Record> sample_records() {
    using Integer = std::int64_t;
    const DeviceModel model{
        Backend("cuda"), "GPU \xc3\xa9", "sm_90", {{"warp_size", Integer{32}}, {"float64", true}}};
    const CampaignRecord campaign{0,
                                  model,
                                  "NVRTC 12.4",
                                  {{"n", Integer{4096}}, {"scale", 0.1}},
                                  {"n"},
                                  {4096, 2},
                                  {{"block", {Integer{32}, Integer{64}, Integer{1} << 60}},
                                   {"status", {std::string("a/b"), std::string()}},
                                   {"fast", {false, true}},
                                   {"mixed", {Integer{1}, 1.0, true, std::string("1")}}},
                                  {"GFLOP/s", "block"},
                                  {{"GFLOP/s", true}, {"energy_j", false}},
                                  "random_sample",
                                  UINT64_MAX,
                                  48,
                                  12,
                                  {1, 1, 1, 1}};
    return {
        JobRecord{"jobs/blur.toml",
                  "[kernel]\n",
                  "blur",
                  {{"blur.cu", "// source\n"}, {"sub/a.h", awkward_text}},
                  {{"source blur.cu", "abc"}, {"options", "def"}},
                  "compared with the baseline",
                  true},
        RunRecord{0, RunRecord::State::stopped, 1.7e9, 0.25, 12.5, 60, 3, 8, {{"version", "0.1.0"}}},
        DeviceRecord{0, {model, "uuid-0", "node1", 1, 2, true, "550.54", "NVRTC 12.4", "nvrtc"}, ""},
        DeviceRecord{1, {model, "uuid-1", "node2", 2, 3, true, "550.54", "NVRTC 12.4", "nvrtc"}, "slow"},
        campaign,
        Attempt{0, sample_trial(0).point},
        sample_trial(0),
        sample_trial(1),
        sample_trial(2),
        sample_trial(3),
        DriftSample{0, 1, 3.5, 2.5, 1.25},
        Final{0, Final::Kind::leaders, 4, {sample_trial(1), sample_trial(0)}},
        Final{0, Final::Kind::portability, 3, {sample_trial(3)}},
        Attempt{0, {2, 1, 0, 3}},
    };
}

/// What version 2 added, to follow sample_records(). tests/fixtures/format_2 holds both: never change them.
inline std::vector<Record> version_2_records() {
    using Integer = std::int64_t;
    std::vector<Record> records = sample_records();
    auto job = std::get<JobRecord>(records[0]);
    auto run = std::get<RunRecord>(records[1]);
    auto device = std::get<DeviceRecord>(records[3]);
    auto campaign = std::get<CampaignRecord>(records[4]);
    job.notes = {{"rtol", 1e-5}, {"warning", awkward_text}};
    run.notes = {{"ended_by", std::string("time_limit")}};
    device.notes = {{"pci", std::string("0000:3b:00.0")}};
    campaign.notes = {{"converged", true}, {"left", Integer{-1}}};
    campaign.outside = {sample_trial(0).point};

    Trial retried = sample_trial(2);
    retried.measurement = {.status = Status::timeout, .message = "too slow", .extras = {{"limit_s", 2.5}}};
    Trial counted = sample_trial(4);
    counted.measurement.extras = {{"limit_s", Integer{3}},
                                  {"DRAM/B", Integer{1} << 40},
                                  {"bound", std::string("memory")},
                                  {"status", true},
                                  {"cycles", INT64_MAX}};
    Trial guessed = sample_trial(6);
    guessed.measurement.estimate = true;
    guessed.metrics[0] = 999;
    Final leaders{0, Final::Kind::leaders, 6, {sample_trial(4), sample_trial(1)}, {{"rounds", Integer{20}}}};
    leaders.entries[0].measurement.extras = {{"audited", Integer{300}}};
    records.insert(records.end(),
                   {job, run, device, campaign, counted, guessed, Replacement{retried}, leaders,
                    Attachment{"winner.cubin", awkward_text}, Attachment{"empty", ""}});
    return records;
}

inline Results results_of(const std::vector<Record>& records) {
    Results results;
    for (const Record& record : records) results.apply(record);
    return results;
}

/// Equal for equal results, to the bit.
inline std::string bytes_of(const Results& results) {
    std::string bytes;
    const auto add = [&](const auto& records) {
        for (const auto& record : records) encode_record(record, bytes);
    };
    encode_record(results.job, bytes);
    add(results.runs);
    add(results.devices);
    for (const Campaign& campaign : results.campaigns) {
        add(std::vector<Record>{campaign.info, campaign.leaders, campaign.portability});
        add(campaign.trials);
        add(campaign.drift);
        add(campaign.attempts);
    }
    for (const auto& [name, content] : results.attachments) encode_record(Attachment{name, content}, bytes);
    return bytes;
}

}  // namespace tutti::detail::testing
