#include "job/npy.h"

#include <gtest/gtest.h>

#include "job/data_file.h"
#include "support/scratch.h"

namespace tutti::detail {
namespace {

using namespace std::string_literals;
using Extents = std::vector<std::uint64_t>;

std::string npy_with(const std::string& header, const std::string& data) {
    return "\x93NUMPY\x02\0"s + static_cast<char>(header.size()) + "\0\0\0"s + header + data;
}

std::string npy_error(const std::string& bytes) {
    return testing::input_error_of([&] { parse_npy(bytes, "a.npy"); });
}

std::string contents_for(const Job& job, Argument argument, const Contents& contents, const Extents& shape) {
    for (const std::uint64_t axis : shape) argument.shape.push_back({std::to_string(axis)});
    return read_data_file(job, argument, contents, form_of(job, argument, {})).packed;
}

TEST(Npy, WritesWhatNumPyWrites) {
    const std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
    EXPECT_EQ(format_npy({ElementType::int16, {2}, "abcd"}),
              "\x93NUMPY\x01\0v\0"s + header + std::string(117 - header.size(), ' ') + "\nabcd");
}

TEST(Npy, TurnsFortranOrderAndBigEndianBytes) {
    const NpyArray array =
        parse_npy(npy_with("{'descr': '>u2', 'fortran_order': True, 'shape': (2, 3)}", "aAdDbBeEcCfF"), "");
    EXPECT_EQ(array.type, ElementType::uint16);
    EXPECT_EQ(array.shape, (Extents{2, 3}));
    EXPECT_EQ(array.data, "AaBbCcDdEeFf");
}

TEST(Npy, NamesWhatIsWrongWithAFile) {
    const auto error_for = [](const std::string& type, const std::string& shape) {
        return npy_error(
            npy_with("{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}", "abcd"));
    };
    EXPECT_EQ(error_for("'|b1'", "(4,)"), "");
    EXPECT_NE(error_for("'<U1'", "(1,)").find("'<U1' is no bool"), std::string::npos);
    EXPECT_EQ(error_for("[('x', '<f4')]", "(1,)"), "");
    EXPECT_EQ(error_for("[('x', '<f4'", "(1,)"), "a.npy: the .npy header has a damaged type");
    EXPECT_EQ(error_for("[('x', '<f4', (99999999999,))]", "(1,)"), "a.npy: its records are too large");
    EXPECT_NE(error_for("'<f4'", "(2,)").find("cut short"), std::string::npos);
    EXPECT_NE(error_for("'<f4'", "(4611686018427387905,)").find("cut short"), std::string::npos);
    EXPECT_EQ(error_for("'<f4'", "(-1,)"), "a.npy: the .npy header has a damaged shape");
    EXPECT_EQ(npy_error("1,2,3\n"), "a.npy: not a .npy file");
}

TEST(Npy, ContentsMayMergeAxesButNotTransposeThem) {
    Job job;
    job.files["a.npy"] = format_npy({ElementType::uint8, {2, 3, 2}, "abcdefghijkl"});
    const Contents contents{Contents::Kind::npy_file, {"a.npy", {"job.toml", 7}}};
    const auto error_for = [&](ElementType type, std::uint32_t lanes, const Extents& shape) {
        return testing::input_error_of([&] {
            EXPECT_EQ(contents_for(job, {.name = "x", .type = type, .lanes = lanes}, contents, shape),
                      "abcdefghijkl");
        });
    };
    EXPECT_EQ(error_for(ElementType::uint8, 1, {12}), "");
    EXPECT_EQ(error_for(ElementType::uint8, 2, {2, 3}), "");
    EXPECT_NE(error_for(ElementType::uint8, 2, {3, 2}), "");
    EXPECT_NE(error_for(ElementType::uint8, 1, {6}), "");
    EXPECT_EQ(error_for(ElementType::int8, 1, {12}),
              "job.toml:7: a.npy holds uint8 of shape (2, 3, 2), but 'x' is int8 of shape (12,)");
}

TEST(Npy, Bfloat16TravelsAsFloat32) {
    Job job;
    job.files["a.npy"] = format_npy({ElementType::bfloat16, {1}, "\xc0\x3f"});
    EXPECT_EQ(parse_npy(job.files["a.npy"], "").data, "\0\0\xc0\x3f"s);
    EXPECT_EQ(contents_for(job, {.type = ElementType::bfloat16}, {Contents::Kind::npy_file, {"a.npy"}}, {1}),
              "\xc0\x3f");
}

}  // namespace
}  // namespace tutti::detail
