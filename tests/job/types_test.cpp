#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "job/array_form.h"
#include "job/load.h"
#include "job/zip_archive.h"
#include "support/scratch.h"

namespace tutti::detail {
namespace {

Job job_with_types(const std::string& types, const std::string& keys) {
    return read_job({.path = "job.toml",
                     .text = "kernel = { file = 'k.c', function = 'k' }\nverify.reference = 'none'\n"
                             "parameters.bits = [32, 64]\n" +
                             types + "\narguments = [{ name = 'a', " + keys + " }]"},
                    {});
}

std::vector<std::size_t> offsets_and_size(const Job& job, std::optional<Language> language) {
    const ItemType type = item_type(job.arguments.front(), first_scope(job), language);
    std::vector<std::size_t> numbers;
    numbers.reserve(type.fields.size() + 1);
    for (const Field& field : type.fields) numbers.push_back(field.offset);
    numbers.push_back(type.size);
    return numbers;
}

TEST(Types, EachLanguageLaysOutVectorsInItsOwnWay) {
    const Job job = job_with_types("types.S = { a = 'int8', z = 'complex64', v = 'float32x3', b = 'bool' }",
                                   "type = 'S', size = 1");
    EXPECT_EQ(offsets_and_size(job, std::nullopt), (std::vector<std::size_t>{0, 4, 12, 24, 28}));
    EXPECT_EQ(offsets_and_size(job, Language("cuda")), (std::vector<std::size_t>{0, 8, 16, 28, 32}));
    EXPECT_EQ(offsets_and_size(job, Language("opencl")), (std::vector<std::size_t>{0, 8, 16, 32, 48}));
}

TEST(Types, PackingUndoesUnpacking) {
    std::mt19937 random(1);
    const std::vector<std::string> types{"int8",      "float64", "int16x3", "complex64",
                                         "float32x4", "Inner",   "bool"};
    for (int round = 0; round < 100; ++round) {
        std::string text = "types.Inner = { a = 'int8', b = 'float32x3' }\n";
        for (std::size_t k = 1 + random() % 5; k > 0; --k) {
            text += "types.S.m" + std::to_string(k) + " = { type = '" + types[random() % types.size()] +
                    "', size = " + std::to_string(1 + random() % 3) + " }\n";
        }
        const Job job = job_with_types(text, "type = 'S', size = " + std::to_string(random() % 4));
        const ArrayForm form = form_of(job, job.arguments.front(), first_scope(job), Language("opencl"));
        std::string packed(form.packed_bytes(), '\0');
        for (char& byte : packed) byte = static_cast<char>(random());
        std::string memory(form.bytes(), '\0');
        unpack(form, packed, {}, memory);
        ASSERT_EQ(pack(form, memory, {}), packed) << text;
    }
}

TEST(Types, EachSlipIsNamed) {
    const std::string point = "types.P = { x = 'float32', n = { type = 'int32', size = 2 } }";
    const std::vector<std::array<std::string, 3>> cases{
        {"types.P = { x = 'P' }", "type = 'P', size = 1", "contains itself"},
        {"types.P = { x = 'flaot32' }", "type = 'int8', size = 1", "unknown type 'flaot32'"},
        {"types.P = { x = { type = 'int8', size = 1e15 } }", "type = 'P', size = 1", "over the limit"},
        {"types.P = { x = { type = 'int8', align = 3 } }", "type = 'P', size = 1", "a power of two"},
        {"types.int32 = { x = 'int8' }", "type = 'int32', size = 1", "cannot be the name"},
        {"", "type = 'float{bits * 2}', size = 1", "unknown type 'float128'"},
        {"", "type = 'float{bist}', size = 1", "did you mean 'bits'"},
        {"", "type = 'complex64x2', size = 1", "unknown type"},
        {point, "type = 'P', value = { x = 1 }", "nothing for 'n'"},
        {point, "type = 'P', value = { x = 1, n = [1, 2, 3] }", "has 3 elements, but the type has 2"},
        {point, "type = 'P', size = 1, fill = { y = 1 }", "no field 'y'"},
        {point, "type = 'P', size = 1, access = 'write', compare_fields = 'y'", "no field 'y'"},
        {"", "type = 'int8*', size = 1, fill = 'b + i'", "unknown name 'b'"},
        {"", "type = 'int8*', size = 1, file = 'a.npy'", "cannot hold the pointers"},
        {"", "type = 'int8', size = 4, file = 'a.npy', member = 'x'", "needs a .npz"},
        {"", "type = 'int8', size = [4, 4], access = 'write', compare = 2", "has 1 axes, but 'size' has 2"},
        {"", "type = 'int8', size = 4, compare = 2", "is for outputs"}};
    for (const auto& one : cases) {
        const std::string error = testing::input_error_of([&] { job_with_types(one[0], one[1]); });
        EXPECT_TRUE(error.starts_with("job.toml:") && error.find(one[2]) != std::string::npos)
            << one[2] << ": " << error;
    }
}

TEST(Types, EveryFloatOfEightBitsSurvivesALoadAndAStore) {
    for (const ElementType type : {ElementType::float8_e4m3, ElementType::float8_e5m2}) {
        for (int bits = 0; bits < 256; ++bits) {
            const auto before = static_cast<std::uint8_t>(bits);
            const double value = load_number(type, &before, 0);
            std::uint8_t after = 0;
            store_number(type, &after, 0, value);
            EXPECT_TRUE(std::isnan(value) ? std::isnan(load_number(type, &after, 0)) : after == before)
                << bits;
        }
        std::uint8_t largest = 0;
        store_number(type, &largest, 0, 1e9);
        EXPECT_EQ(load_number(type, &largest, 0), type == ElementType::float8_e4m3 ? 448 : 57344);
    }
}

TEST(Npz, ADamagedArchiveGivesItsBytesOrAnError) {
    using namespace std::string_literals;
    // A zip file whose x.npy is 40 times "a", deflated.
    const std::string archive =
        "\x50\x4b\x03\x04\x14\x00\x00\x00\x08\x00\x00\x00\x21\x00\x25\x8a\x5b\xc9\x06\x00\x00\x00\x28\x00"s
        "\x00\x00\x05\x00\x00\x00\x78\x2e\x6e\x70\x79\x4b\x4c\x24\x0e\x00\x00\x50\x4b\x01\x02\x14\x03\x14"s
        "\x00\x00\x00\x08\x00\x00\x00\x21\x00\x25\x8a\x5b\xc9\x06\x00\x00\x00\x28\x00\x00\x00\x05\x00\x00"s
        "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80\x01\x00\x00\x00\x00\x78\x2e\x6e\x70\x79\x50\x4b\x05\x06"s
        "\x00\x00\x00\x00\x01\x00\x01\x00\x33\x00\x00\x00\x29\x00\x00\x00\x00\x00"s;
    const auto member_of = [](const std::string& bytes) {
        const ByteSource member = npz_member(bytes_in_memory("a.npz", bytes), "x");
        return member.read(0, member.size);
    };
    ASSERT_EQ(member_of(archive), std::string(40, 'a'));
    for (std::size_t k = 0; k < archive.size(); ++k) {
        std::string changed = archive;
        changed[k] = static_cast<char>(~changed[k]);
        for (const std::string& damaged : {changed, archive.substr(0, k)}) {
            const std::string error =
                testing::input_error_of([&] { EXPECT_EQ(member_of(damaged), std::string(40, 'a')) << k; });
            EXPECT_TRUE(error.empty() || error.starts_with("a.npz: ")) << error;
        }
    }
}

}  // namespace
}  // namespace tutti::detail
