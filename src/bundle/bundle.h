#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "bundle/timed_program.h"
#include "job/job.h"

namespace tutti::detail {

/// A configuration that an application may be given.
struct BundledChoice {
    enum class Kind : std::uint8_t {
        winner,
        portable,      ///< For devices that were not tuned.
        other_device,  ///< A winner that stands in for a missing portable choice.
    };
    Kind kind = Kind::winner;
    std::uint32_t model = 0;  ///< Its position in Bundle::models.
    NamedValues constants;
    NamedValues configuration;
    double time_ms = not_measured;
    /// What must hold on another device or problem: the job's restrictions, and that whatever was compiled
    /// into the program keeps its value.
    std::vector<Expression> conditions;
    std::string program;   ///< Its name in Bundle::attachments; empty if it is not known.
    std::string compiler;  ///< As Source::compiler.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(kind, model, constants, configuration, time_ms, conditions, program, compiler);
    }
};

/// All that an application needs to choose a winner and launch it.
struct Bundle {
    std::string name;
    /// A file keeps only what launches depend on. Every constant with a formula is among `derived_constants`,
    /// and a source has only the options that follow the device's architecture.
    Job job;
    std::vector<DeviceModel> models;
    std::vector<BundledChoice> choices;
    Attachments attachments;
};

inline constexpr std::size_t max_bundle_bytes = std::size_t{1} << 30;

/// Throws InputError if it is over the limit.
std::string encode_bundle(const Bundle& bundle);
/// Throws InputError, which starts with `origin`, unless the bytes are a sound bundle.
Bundle decode_bundle(std::string_view bytes, const std::string& origin);

}  // namespace tutti::detail
