#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "job/npy.h"
#include "program/program.h"

namespace tutti {

struct Contender {
    NamedValues configuration;
    Binary binary;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(configuration, binary);
    }
};

/// One piece of work for a device process. It holds all that a freshly started one needs.
struct Request {
    enum class Mode : std::uint8_t { verify, time, interleave };
    Mode mode = Mode::time;
    NamedValues constants;
    std::vector<Contender> contenders;
    /// What gives the expected outputs: the baseline, or the reference with the baseline's parameters.
    std::optional<Contender> oracle;
    std::optional<Binary> verifier;
    std::optional<Binary> support;
    double best_ms = HUGE_VAL;
    bool return_outputs = false;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(mode, constants, contenders, oracle, verifier, support, best_ms, return_outputs);
    }
};

struct SavedOutput {
    std::string name;
    NpyArray array;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(name, array.type, array.shape, array.data);
    }
};

struct Outcome {
    std::vector<Measurement> measurements;  ///< One for each contender.
    std::vector<SavedOutput> outputs;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(measurements, outputs);
    }
};

/// What the device process is about to do: who is to blame if it dies, and how long it may take.
struct Step {
    enum class Activity : std::uint8_t { opening, waiting, preparing, oracle, loading, running, verifier };
    Activity activity = Activity::preparing;
    std::uint32_t contender = 0;
    double seconds = 0;

    bool operator==(const Step&) const = default;
    template <class Archive>
    void serialize(Archive& archive) {
        archive(activity, contender, seconds);
    }
};

using Announce = std::function<void(const Step&)>;

}  // namespace tutti
