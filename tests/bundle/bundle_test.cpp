#include "bundle/bundle.h"

#include <gtest/gtest.h>

#include <random>

#include "bundle/choose.h"
#include "core/files.h"
#include "core/hash.h"
#include "support/scratch.h"

namespace tutti::detail::testing {
namespace {

using Kind = BundledChoice::Kind;

std::string fixture() { return read_file(TUTTI_SOURCE_DIR "/tests/fixtures/bundle_1/advance.bundle"); }

DeviceModel card(const std::string& name, const std::string& architecture) {
    DeviceModel model = generic_device();
    model.name = name;
    model.architecture = architecture;
    return model;
}

/// The fixture's job, whose `n` is `width` squared, with other winners.
Bundle tuned_on_two_cards() {
    Bundle bundle = decode_bundle(fixture(), "fixture");
    const BundledChoice first = bundle.choices.front();
    bundle.models = {card("A", "sm_90"), card("B", "sm_80")};
    bundle.choices.clear();
    const auto add = [&](Kind kind, std::uint32_t model, std::int64_t width, std::int64_t block) {
        BundledChoice& choice = bundle.choices.emplace_back(first);
        choice.kind = kind;
        choice.model = model;
        set_value(choice.constants, "width", width);
        choice.configuration = {{"block_size_x", block}};
    };
    add(Kind::winner, 0, 16, 256);
    add(Kind::winner, 1, 16, 128);
    add(Kind::portable, 0, 16, 64);
    add(Kind::winner, 0, 100, 16);
    return bundle;
}

std::pair<Match, std::string> chosen_for(const DeviceModel& device, std::int64_t width) {
    const Bundle bundle = tuned_on_two_cards();
    const Chosen chosen = choose(bundle, device, {{"width", width}});
    return {chosen.match, to_text(chosen.choice->configuration.front().second)};
}

}  // namespace

TEST(Bundle, VersionOneIsReadAndWrittenAsItWas) {
    const Bundle bundle = decode_bundle(fixture(), "fixture");
    EXPECT_EQ(bundle.job.kernel.stages.at(0).repeat.text, "rounds");
    EXPECT_EQ(attached_program(bundle.attachments, bundle.choices.at(0).program).program.functions.at(0),
              "advance");
    EXPECT_TRUE(encode_bundle(bundle) == fixture());
}

TEST(Bundle, ALaterVersionIsRefusedByItsNumber) {
    std::string bytes = fixture();
    bytes[16] = 2;
    EXPECT_EQ(input_error_of([&] { decode_bundle(bytes, "k.bundle"); }),
              "k.bundle: the bundle has format version 2, and this runtime reads version 1");
}

TEST(Bundle, DamageIsRefusedEvenUnderAMatchingChecksum) {
    Bundle bundle = tuned_on_two_cards();
    bundle.attachments.clear();
    const std::string whole = encode_bundle(bundle);
    constexpr std::size_t body = 64;
    std::mt19937 random(1);
    int refused = 0;
    for (int round = 0; round < 400; ++round) {
        std::string bytes = whole;
        bytes[body + random() % (bytes.size() - body)] ^= static_cast<char>(1 + random() % 255);
        EXPECT_THROW(decode_bundle(bytes, "k"), InputError);
        EXPECT_THROW(decode_bundle(whole.substr(0, random() % whole.size()), "k"), InputError);
        bytes.replace(body - 32, 32, hash_of(bytes.substr(body)));
        try {
            choose(decode_bundle(bytes, "k"), card("A", "sm_90"), {{"width", std::int64_t{16}}});
        } catch (const InputError&) {
            ++refused;
        }
    }
    EXPECT_GT(refused, 40);
}

TEST(Choose, FallsBackToArchitectureThenSizeThenThePortableChoice) {
    using Answer = std::pair<Match, std::string>;
    EXPECT_EQ(chosen_for(card("B", "sm_80"), 16), Answer(Match::exact, "128"));
    EXPECT_EQ(chosen_for(card("new", "sm_90"), 16), Answer(Match::architecture, "256"));
    EXPECT_EQ(chosen_for(card("A", "sm_90"), 32), Answer(Match::nearest_size, "256"));
    EXPECT_EQ(chosen_for(card("A", "sm_90"), 48), Answer(Match::nearest_size, "16"));
    EXPECT_EQ(chosen_for(card("new", "sm_120"), 32), Answer(Match::portable, "64"));
}

TEST(Choose, PassesOverWhatTheRestrictionsOrTheDeviceForbid) {
    EXPECT_EQ(chosen_for(card("A", "sm_90"), 12).second, "16");
    EXPECT_EQ(chosen_for(card("new", "sm_120"), 12).first, Match::other_device);
    DeviceModel small = card("new", "sm_90");
    set_value(small.attributes, "max_threads_per_block", std::int64_t{128});
    EXPECT_EQ(chosen_for(small, 16).second, "16");
    EXPECT_THROW(chosen_for(card("A", "sm_90"), 6), InputError);
    EXPECT_EQ(input_error_of([] { choose(tuned_on_two_cards(), card("A", "sm_90"), {}); }),
              "give 'width', since the bundle has winners for several values");
}

}  // namespace tutti::detail::testing
