#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <sstream>

#include "core/process.h"
#include "expr/expression.h"

namespace tutti::detail {
namespace {

class AgainstPython : public testing::Test {
protected:
    void SetUp() override {
        const CommandResult python =
            run_command({{"python3", TUTTI_SOURCE_DIR "/tests/expr/python_cases.py", "1", "3000"}}, 250);
        ASSERT_TRUE(python.succeeded) << python.ending << python.errors;
        lines.str(python.output);
        std::iota(m.begin(), m.end(), -5);
        for (std::size_t k = 0; k < x.size(); ++k) x[k] = static_cast<float>(k) * 0.25F - 1;
        scope.add({{"n", std::int64_t{7}}, {"half", 0.5}});
        scope.arrays["x"] = {ElementType::float32, x.data(), x.size()};
        scope.arrays["m"] = {ElementType::int32, m.data(), m.size()};
    }

    bool next_case() {
        std::string line;
        if (!std::getline(lines, line)) return false;
        std::istringstream fields(line);
        std::getline(fields, text, '\t');
        results.clear();
        for (std::string field; std::getline(fields, field, '\t');) results.push_back(field);
        return true;
    }

    /// What `compute` gives, or "error", or "large" for an integer past the limits.
    template <class Compute>
    static std::string outcome(Compute compute) {
        try {
            return compute();
        } catch (const InputError& error) {
            return std::string(error.what()).find("past the limit") == std::string::npos ? "error" : "large";
        }
    }

    std::vector<float> x = std::vector<float>(16);
    std::vector<std::int32_t> m = std::vector<std::int32_t>(16);
    Scope scope;
    std::istringstream lines;
    std::string text;
    std::vector<std::string> results;
};

TEST_F(AgainstPython, SingleValuesHaveItsResultsAndTypes) {
    int agreed = 0;
    while (next_case()) {
        for (std::int64_t i = 0; i < 12; i += 3) {
            scope.values["i"] = i;
            const std::string ours = outcome([&] { return to_text(evaluate({text}, scope)); });
            if (ours == "large") continue;
            ASSERT_EQ(ours, results.at(i)) << text << " with i=" << i;
            agreed += ours == "error" ? 0 : 1;
        }
    }
    EXPECT_GT(agreed, 7000);
}

TEST_F(AgainstPython, ArraysHaveItsResults) {
    int agreed = 0;
    while (next_case()) {
        std::vector<double> out(results.size());
        const std::string ours = outcome([&] {
            evaluate_elements({text}, scope, ElementType::float64, out.data(), out.size());
            return "done";
        });
        if (ours == "large") continue;
        ASSERT_EQ(ours == "error", std::ranges::count(results, "error") > 0) << text;
        for (std::size_t i = 0; ours == "done" && i < out.size(); ++i) {
            if (results[i] == "large") continue;
            const double wanted = results[i] == "true" ? 1 : std::strtod(results[i].c_str(), nullptr);
            ASSERT_EQ(to_text(out[i]), to_text(wanted)) << text << " with i=" << i;
            ++agreed;
        }
    }
    EXPECT_GT(agreed, 20000);
}

}  // namespace
}  // namespace tutti::detail
