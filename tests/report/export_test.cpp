#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/process.h"
#include "made_results.h"
#include "report/analysis/selection.h"
#include "report/export/csv.h"
#include "report/export/header_export.h"
#include "report/export/table_export.h"
#include "support/scratch.h"

namespace tutti::detail::testing {
namespace {

std::string exported(const Results& results, TableFormat format) {
    std::string text;
    export_table(results, all_campaigns(results), "", format, [&](std::string_view block) { text += block; });
    return text;
}

/// Builds a program around the header as C99 and as C++11, with every warning an error, and runs both.
void expect_application_prints(const Results& results, const std::string& body, const std::string& expected) {
    const Scratch scratch;
    scratch.write("tuned.h", lookup_header(results, all_campaigns(results), "k"));
    scratch.write("other.c", "#include \"tuned.h\"\n#include \"tuned.h\"\n");
    scratch.write("main.c",
                  "#include <errno.h>\n#include <stdio.h>\n#include \"tuned.h\"\nint main(void) {\n" + body +
                      "\nreturn 0; }\n");
    for (const auto& [compiler, standard] : {std::pair("cc", "-std=c99"), std::pair("c++", "-std=c++11")}) {
        const CommandResult built =
            run_command({.command = {compiler, standard, "-Wall", "-Wextra", "-Wconversion", "-Wshadow",
                                     "-pedantic", "-Werror", "main.c", "other.c", "-o", "app"},
                         .folder = scratch.path("")},
                        120);
        ASSERT_TRUE(built.succeeded) << built.errors;
        EXPECT_EQ(run_command({.command = {scratch.path("app")}}, 60).output, expected) << compiler;
    }
}

}  // namespace

TEST(Csv, FormulasStayTextAndNumbersStayNumbers) {
    for (const std::string text : {"=1+1", "+A1", "-O3", "@SUM(A1)", " =1", "-1+1", "'=1", "-inf"})
        EXPECT_EQ(csv_text(text), "'" + text);
    for (const std::string text : {"-5", "-1.5e-3", "a=b", "it's", "é", ""}) EXPECT_EQ(csv_text(text), text);
    EXPECT_EQ(csv_line({std::int64_t{-3}, -0.5, 2.0, true, "a,\"b\"\n", "x;=1", "\t=1"}),
              "-3,-0.5,2.0,true,\"a,\"\"b\"\"\n\",\"x;=1\",\"'\t=1\"\n");
    EXPECT_EQ(csv_line({""}), "\"\"\n");
}

TEST(TableExport, ClashingNamesGetAPrefix) {
    Results results;
    Campaign& campaign = add_campaign(results, "GPU", {timed(7, 1.5)});
    campaign.info.parameters[0].name = "status";
    campaign.info.metrics = {"registers", "width"};
    campaign.trials[0].metrics = {-2, 3};
    const std::string csv = exported(results, TableFormat::csv);
    EXPECT_TRUE(csv.starts_with("parameter.status,width,device,status,time_ms,registers,metric.width,"))
        << csv;
    EXPECT_TRUE(has(csv, ",tutti.registers,"));
    EXPECT_TRUE(has(csv, "\n7,1024,GPU,ok,1.5,-2,3,"));
    EXPECT_FALSE(has(csv, "energy_j"));
}

TEST(TableExport, InterleavesCampaignsInOrderOfEvaluation) {
    Results results;
    add_campaign(results, "A", {timed(1, 1), timed(3, 1)});
    add_campaign(results, "B", {timed(2, 1)});
    for (Campaign& campaign : results.campaigns) {
        for (Trial& trial : campaign.trials) trial.finished_s = trial.point[0];
    }
    const std::string csv = exported(results, TableFormat::csv);
    EXPECT_LT(csv.find("\n1,1024,A"), csv.find("\n2,1024,B"));
    EXPECT_LT(csv.find("\n2,1024,B"), csv.find("\n3,1024,A"));
    EXPECT_EQ(std::ranges::count(csv, '\n'), 4);
}

TEST(TableExport, BrokenTextAndInfinityLeaveValidJson) {
    Results results;
    EXPECT_EQ(exported(results, TableFormat::json), "[\n]\n");
    Campaign& campaign =
        add_campaign(results, "GPU", {failed(0, Status::crash, "cut \xE2\x80 \xFF"), timed(1, 1)});
    campaign.trials[1].measurement.error = HUGE_VAL;
    campaign.leaders = final_of(campaign, {failed(1)});
    const std::string json = exported(results, TableFormat::json);
    EXPECT_TRUE(has(json, "\"message\":\"cut \uFFFD \uFFFD\""));
    EXPECT_TRUE(has(json, "\"final_status\":\"wrong_result\""));
    EXPECT_TRUE(has(exported(results, TableFormat::csv), "cut \uFFFD \uFFFD\n"));
}

TEST(Selection, PrefersWholeNamesAndListsTheCampaignsOnAMiss) {
    Results results;
    add_campaign(results, "RTX 4000", {}, 1000);
    add_campaign(results, "RTX 4000 Ada", {}, 1000);
    add_campaign(results, "RTX 4000 Ada", {}, 2000);
    EXPECT_EQ(select_campaigns(results, {.devices = {"rtx 4000"}}).size(), 1U);
    EXPECT_EQ(select_campaigns(results, {.devices = {"4000"}, .problem = {"width = 1e3"}}).size(), 2U);
    EXPECT_EQ(select_campaigns(results, {.problem = {"problem_size=2000"}}).at(0)->info.id, 2U);
    EXPECT_TRUE(has(input_error_of([&] {
                        select_campaigns(results, {.devices = {"Ada", "H100"}});
                    }),
                    "2: RTX 4000 Ada (cuda), width=2000"));
}

TEST(LookupHeader, FallsBackToArchitectureThenSizeThenThePortableChoice) {
    Results results;
    add_campaign(results, "A", {timed(1, 1), timed(2, 9), timed(3, 1.1)}, 1000);
    add_campaign(results, "B", {timed(1, 9), timed(2, 1), timed(3, 1.1)}, 1000).info.model.architecture =
        "sm_80";
    add_campaign(results, "A", {timed(4, 1)}, 8000);
    add_campaign(results, "C", {timed(5, 1)}, 500);
    add_campaign(results, "A", {timed(6, 1)}, 500).info.model = {Backend("opencl"), "A", "NVIDIA CUDA"};
    const std::vector<std::pair<std::string, std::string>> cases{{R"("B", 0, 1000)", "2 0"},
                                                                 {R"("A", "sm_90", 8000)", "4 0"},
                                                                 {R"("A", "NVIDIA CUDA", 500)", "6 0"},
                                                                 {R"("new", "sm_80", 1000)", "2 1"},
                                                                 {R"("C", "sm_90", 8000)", "4 1"},
                                                                 {R"("A", "sm_90", 3000)", "4 2"},
                                                                 {R"("A", "sm_90", 2500)", "1 2"},
                                                                 {R"("C", "sm_90", 7000)", "5 2"},
                                                                 {R"("new", "sm_80", 64)", "2 2"},
                                                                 {R"("new", "gfx90a", 1200)", "3 3"},
                                                                 {"0, 0, 9000", "4 4"}};
    std::string body = "k_choice c;\n";
    std::string expected;
    for (const auto& [arguments, answer] : cases) {
        body += fmt::format("c = k_lookup({}); printf(\"%d %d\\n\", c.config.x, (int)c.match);\n", arguments);
        expected += answer + "\n";
    }
    expect_application_prints(results, body, expected);
}

TEST(LookupHeader, HostileNamesAndValuesStayData) {
    const std::string hostile =
        "*/ \"\\ ?"
        "?/\n#error é $rows$ %s\x01"
        "1";
    Results results;
    for (const char* type : {"half", "float"}) {
        Campaign& campaign = add_campaign(results, hostile, {timed(0, 1)});
        campaign.info.constants = {{"class", type}};
        campaign.info.listed_constants = {"class"};
        campaign.info.parameters = {{"class", {hostile + type}},
                                    {"errno", {INT64_MIN}},
                                    {"a b", {1e-7}},
                                    {"a-b", {true}},
                                    {"2;*/", {std::int64_t{-4}}}};
        campaign.trials[0].point = Point(5);
    }
    expect_application_prints(results,
                              R"(k_choice c = k_lookup(k_lookup(0, 0, 1, "").device, 0, 1024, "float");
                                 printf("%s|%lld|%g|%d|%d|%s|%d", c.config.class_, c.config.errno_, c.config.a_b,
                                        c.config.a_b_2, c.config.p2___, c.defines[3], (int)c.match);)",
                              hostile + "float|-9223372036854775808|1e-07|1|-4|-Da-b=1|0");
}

TEST(LookupHeader, NeedsAWinnerButNoParametersOrSize) {
    Results results;
    Campaign& campaign = add_campaign(results, "GPU", {failed(0)});
    EXPECT_THROW(lookup_header(results, all_campaigns(results), ""), std::runtime_error);
    campaign.info = {.model = campaign.info.model};
    campaign.trials = {{.measurement = {.time_ms = 1}}};
    expect_application_prints(results, R"(printf("%d", (int)k_lookup("GPU", 0).match);)", "0");
}

}  // namespace tutti::detail::testing
