#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "job/npy.h"
#include "program/program.h"

namespace tutti::detail {

struct CompiledConfiguration {
    NamedValues values;  ///< Of the parameters.
    Binary binary;
    std::optional<Binary> reference;  ///< Where it follows the trial, in place of Request::expected_from.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(values, binary, reference);
    }
};

/// One piece of work for a device process. It holds all that a freshly started one needs.
struct Request {
    enum class Mode : std::uint8_t {
        prepare,     ///< Launch nothing: fill the first configuration's arrays, and start a host reference.
        preview,     ///< While that reference runs, time one configuration without checking it.
        verify,      ///< Only check the outputs.
        time,        ///< Also time each configuration, one after the other.
        interleave,  ///< Time them in turns, so that a drifting device favours none.
        audit,       ///< Check the outputs of many launches.
        check,       ///< The same for a moment only, as on an extra size.
        assess,      ///< Launch nothing: only give the notes for the first configuration's arrays.
        profile,     ///< Neither check nor time: give the extras of a profile.
        peaks,       ///< The one configuration is peak_program(). Give the device's peaks as notes.
    };
    Mode mode = Mode::time;
    NamedValues constants;
    std::vector<CompiledConfiguration> configurations;
    /// What gives the expected outputs: the baseline, or the reference with the baseline's parameters.
    std::optional<CompiledConfiguration> expected_from;
    std::optional<Binary> verifier;
    std::optional<Binary> support;  ///< tutti's own kernels; see support_program().
    double best_ms = HUGE_VAL;      ///< Timing ends early for a configuration that is clearly slower.
    bool may_experiment = false;    ///< See Step::Activity::experimenting.
    bool may_estimate = false;      ///< Only with one configuration: see Screening.
    bool return_outputs = false;
    bool wants_notes = false;      ///< Asks the FaultHandler for Outcome::notes.
    double verifier_seconds = 0;   ///< In an assessment, the limit for each call of the verifier.
    std::vector<double> times_ms;  ///< In a profile, what each configuration took when it was timed.
    double profile_seconds = 0;    ///< Those that would take longer than this in all get no counters.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(mode, constants, configurations, expected_from, verifier, support, best_ms, may_experiment,
                may_estimate, return_outputs, wants_notes, verifier_seconds, times_ms, profile_seconds);
    }
};

struct SavedOutput {
    std::string name;
    NpyArray array;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(name, array.type, array.shape, array.data, array.records);
    }
};

struct Outcome {
    std::vector<Measurement> measurements;  ///< One for each configuration.
    std::vector<SavedOutput> outputs;
    NamedValues notes;              ///< On the verification itself: see strength.h.
    bool awaits_reference = false;  ///< After Mode::prepare or Mode::preview: it is still running.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(measurements, outputs, notes, awaits_reference);
    }
};

/// Marks a failed configuration whose launches do not all give the same output.
inline void mark_sometimes_wrong(Measurement& measurement) {
    set_value(measurement.extras, "sometimes_wrong", true);
}

/// Marks a configuration that ran with verification turned off.
inline void mark_unverified(Measurement& measurement) { set_value(measurement.extras, "verified", false); }

/// What the device process is about to do: who is to blame if it dies, and how long it may take.
struct Step {
    enum class Activity : std::uint8_t {
        opening,
        waiting,             ///< For another process to finish with the device.
        preparing,           ///< Filling or checking buffers.
        computing_expected,  ///< Running Request::expected_from.
        loading,
        running,
        verifier,
        experimenting,  ///< A launch that the job does not describe, so a fault in it is nobody's.
    };
    Activity activity = Activity::preparing;
    std::uint32_t position = 0;  ///< In Request::configurations.
    double seconds = 0;          ///< Negative for no limit.

    bool operator==(const Step&) const = default;
    template <class Archive>
    void serialize(Archive& archive) {
        archive(activity, position, seconds);
    }
};

using Announce = std::function<void(const Step&)>;

}  // namespace tutti::detail
