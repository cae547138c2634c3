#include "bundle/bundle.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/hash.h"
#include "store/record_archive.h"

// The job's own `serialize` functions follow each release, so the layouts here list their fields again. Any
// change to them needs a new version, a reader for the old one, and a fixture.

namespace tutti::detail {
namespace {

constexpr std::string_view bundle_magic = "tutti bundle\r\n\x1a\n";
constexpr std::uint64_t bundle_version = 1;
constexpr std::size_t version_at = bundle_magic.size();
constexpr std::size_t length_at = version_at + sizeof(std::uint64_t);
constexpr std::size_t checksum_at = length_at + sizeof(std::uint64_t);
constexpr std::size_t body_at = checksum_at + 32;

void pass_fields(auto& archive, Source& source);
void pass_fields(auto& archive, TensorMap& map);
void pass_fields(auto& archive, Stage& stage);
void pass_fields(auto& archive, Contents& contents);
void pass_fields(auto& archive, Argument& argument);

template <class Archive, class Element>
void pass_list(Archive& archive, std::vector<Element>& elements) {
    cereal::size_type count = elements.size();
    archive(cereal::make_size_tag(count));
    for (std::size_t k = 0; k < count; ++k)
        pass_fields(archive, k < elements.size() ? elements[k] : elements.emplace_back());
}

void pass_fields(auto& archive, Source& source) { archive(source.language, source.options); }

void pass_fields(auto& archive, TensorMap& map) {
    archive(map.slot, map.size, map.strides, map.box, map.steps, map.swizzle, map.l2_promotion,
            map.pads_with_nan);
}

void pass_fields(auto& archive, Stage& stage) {
    archive(stage.problem_size, stage.block, stage.grid_div, stage.shared_memory, stage.arguments,
            stage.repeat, stage.swap, stage.cooperative, stage.cluster, stage.carveout);
    pass_list(archive, stage.tensor_maps);
}

void pass_fields(auto& archive, Contents& contents) {
    archive(contents.kind, contents.text, contents.random_scale, contents.member);
}

void pass_fields(auto& archive, Argument& argument) {
    archive(argument.name, argument.origin, argument.type, argument.lanes, argument.shape, argument.value,
            argument.access, argument.memory, argument.symbol, argument.type_text, argument.structs,
            argument.is_reinterpreted, argument.is_pointed_at);
    pass_fields(archive, argument.fill);
    pass_list(archive, argument.fill.fields);
}

struct BundleLayout {
    Bundle bundle;

    template <class Archive>
    void serialize(Archive& archive) {
        Job& job = bundle.job;
        archive(bundle.name, job.needs, job.derived_constants);
        pass_list(archive, job.kernel.sources);
        pass_list(archive, job.kernel.stages);
        pass_list(archive, job.arguments);
        archive(bundle.models, bundle.choices, bundle.attachments);
    }
};

bool is_sound(const Argument& argument) {
    return argument.type <= ElementType::complex128 && argument.lanes >= 1 && argument.lanes <= 16 &&
           argument.access <= Access::scratch && argument.memory <= Memory::texture &&
           std::ranges::none_of(argument.structs,
                                [](const StructType& type) { return type.members.empty(); });
}

bool is_sound(const Stage& stage, const Job& job) {
    const auto exists = [&](std::uint32_t position) { return position < job.arguments.size(); };
    const auto is_array = [&](std::uint32_t position) {
        return exists(position) && !job.arguments[position].is_scalar() &&
               job.arguments[position].memory == Memory::global;
    };
    const auto is_sound_map = [&](const TensorMap& map) {
        return map.slot < stage.arguments.size() && is_array(stage.arguments[map.slot]) &&
               !map.size.empty() && map.box.size() == map.size.size();
    };
    return stage.block.size() == 3 && stage.problem_size.size() <= 3 && stage.cluster.size() <= 3 &&
           stage.grid_div.size() >= stage.problem_size.size() &&
           std::ranges::all_of(stage.arguments, exists) && std::ranges::all_of(stage.swap, exists) &&
           std::ranges::all_of(stage.tensor_maps, is_sound_map);
}

/// A checksum does not vouch for whoever wrote the file.
bool is_sound(const Bundle& bundle) {
    const Job& job = bundle.job;
    const auto is_sound_choice = [&](const BundledChoice& choice) {
        return choice.kind <= BundledChoice::Kind::other_device && choice.model < bundle.models.size();
    };
    return !bundle.choices.empty() && !job.kernel.stages.empty() &&
           std::ranges::all_of(bundle.choices, is_sound_choice) &&
           std::ranges::all_of(job.arguments, [](const Argument& argument) { return is_sound(argument); }) &&
           std::ranges::all_of(job.kernel.stages, [&](const Stage& stage) { return is_sound(stage, job); });
}

std::uint64_t number_at(std::string_view bytes, std::size_t place) {
    std::uint64_t number = 0;
    std::memcpy(&number, &bytes[place], sizeof number);
    return number;
}

std::string_view checked_body(std::string_view bytes) {
    if (bytes.size() > max_bundle_bytes)
        throw InputError(fmt::format("larger than the limit of {} bytes", max_bundle_bytes));
    if (!bytes.starts_with(bundle_magic))
        throw InputError("not a bundle; `tutti export --format bundle` writes one");
    if (bytes.size() < body_at) throw InputError("the bundle is damaged: it is cut short");
    if (const std::uint64_t version = number_at(bytes, version_at); version != bundle_version) {
        throw InputError(fmt::format("the bundle has format version {}, and this runtime reads version {}",
                                     version, bundle_version));
    }
    if (const std::uint64_t length = number_at(bytes, length_at); length != bytes.size()) {
        throw InputError(
            fmt::format("the bundle is damaged: it has {} bytes, and should have {}", bytes.size(), length));
    }
    const std::string_view body = bytes.substr(body_at);
    if (bytes.substr(checksum_at, body_at - checksum_at) != hash_of(body))
        throw InputError("the bundle is damaged: its checksum does not match");
    return body;
}

}  // namespace

std::string encode_bundle(const Bundle& bundle) {
    std::string body;
    codec::Output contents(body);
    contents(BundleLayout{bundle});
    const std::uint64_t length = body_at + body.size();
    if (length > max_bundle_bytes) {
        throw InputError(fmt::format(
            "the bundle would have {} bytes, over the limit of {}; choose with --device or --problem", length,
            max_bundle_bytes));
    }
    std::string bytes(bundle_magic);
    codec::Output head(bytes);
    head(bundle_version, length);
    return bytes + hash_of(body) + body;
}

Bundle decode_bundle(std::string_view bytes, const std::string& origin) {
    try {
        auto stored = codec::decode<BundleLayout>(checked_body(bytes), codec::Lengths::leb128);
        if (!is_sound(stored.bundle))
            throw InputError("the bundle is damaged: its parts do not fit together");
        return std::move(stored.bundle);
    } catch (const InputError& error) {
        fail_at({origin}, error.what());
    }
}

}  // namespace tutti::detail
