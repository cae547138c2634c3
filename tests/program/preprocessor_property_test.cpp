// Random sources, judged by the real preprocessor.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "core/process.h"
#include "program/source_job.h"
#include "program/tokens.h"
#include "support/scratch.h"

namespace tutti::detail::testing {
namespace {

class RandomSource {
public:
    explicit RandomSource(unsigned seed) : random_(seed) {}

    std::map<std::string, std::string> files() {
        const std::string macros =
            "#define JOIN_(a, b) a##b\n#define JOIN(a, b) JOIN_(a, b)\n#define TEXT_(a) #a\n#define TEXT(a) "
            "TEXT_(a)\n"
            "#define M0 1\n#define M1 p1\n#define FIRST(a, ...) a\n#define MOST(a, b) ((a) > (b) ? (a) : "
            "(b))\n";
        return {{"main.c", macros + lines(7, 0, true)},
                {"h0.h", "#ifndef GUARD\n#define GUARD\n" + lines(3, 1, true) + "#endif\n"},
                {"h1.h", "#pragma once\n" + lines(3, 1, true)},
                {"h2.h", lines(3, 1, false)}};
    }

private:
    std::string pick(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }
    std::string macro() { return pick({"M0", "M1", "M2"}); }
    /// Rare, so that most programs use a parameter in one way only, and sharing is put to the test.
    std::string parameter() {
        return random_() % 3 == 0 ? pick({"p0", "p1", "mode", "mode"}) : pick({"1", "2"});
    }

    std::string expression(int depth) {
        switch (random_() % (depth > 2 ? 4 : 10)) {
            case 0:
                return pick({"0", "1", "2", "010", "0x3", "1u", "2L"});
            case 1:
                return random_() % 4 == 0 ? pick({"__OUTSIDE__", "JOIN(p, 1)", "JOIN(M, p0)"}) : macro();
            case 2:
            case 3:
                return parameter();
            case 4:
                return pick({"!", "- ", "~"}) + expression(depth + 1);
            case 5:
                return fmt::format("{}({}, {})", pick({"MOST", "FIRST"}), expression(3), expression(3));
            case 6:
                return fmt::format("({} ? {} : {})", expression(depth + 1), expression(3), expression(3));
            default:
                const std::string sign =
                    pick({"+", "-", "*", "<", ">=", "==", "!=", "&&", "||", "&", "^", "|"});
                return fmt::format("{} {} {}", expression(depth + 1), sign, expression(depth + 1));
        }
    }

    std::string condition() {
        const std::string name = pick({macro(), "mode", "OUTSIDE", "GUARD"});
        return pick({expression(1), expression(2), expression(2) + " << 1 > 3", "defined " + name,
                     fmt::format("!defined({}) {} {}", name, pick({"&&", "||"}), expression(2))});
    }

    std::string conditional(int depth, bool includes) {
        std::string text =
            pick({"#if " + condition(), "#if " + condition(), "#ifdef " + macro(), "#ifndef OUTSIDE"});
        text += "\n" + lines(2, depth + 1, includes);
        if (random_() % 3 == 0) text += "#elif " + condition() + "\n" + lines(1, depth + 1, includes);
        if (random_() % 2 == 0) text += "#else\n" + lines(2, depth + 1, includes);
        return text + "#endif";
    }

    std::string line(int depth, bool includes) {
        const std::string name = macro();
        switch (random_() % 10) {
            case 0:
            case 1:
                return fmt::format("#undef {0}\n# define {0} \\\n ({1})", name, expression(2));
            case 2:
                return "#undef " + name;
            case 3:
                return pick({expression(2), "TEXT(" + name + ")", name}) + ";";
            case 4:
                return fmt::format("line __LINE__ \"{0}\" /* {0}\n#error */ // {0}", parameter());
            case 5:
                return includes
                           ? "#include " + pick({"\"h0.h\"", "\"h1.h\"", "\"h2.h\"", "TEXT(JOIN(h, mode).h)"})
                           : "";
            default:
                return depth < 3 ? conditional(depth, includes) : fmt::format("word{};", random_() % 1000);
        }
    }

    std::string lines(int count, int depth, bool includes) {
        std::string text;
        for (int k = 0; k < count; ++k) text += line(depth, includes) + "\n";
        return text;
    }

    std::mt19937 random_;
};

/// Many sources go through one cpp, each after all macros are undefined, and with and without macros from
/// outside.
std::vector<std::string> preprocess_each(const std::vector<std::string>& sources, const Scratch& scratch) {
    std::string all;
    for (const std::string& source : sources) {
        for (const std::string& word : pp::words_in("p0 p1 mode M0 M1 M2 GUARD OUTSIDE __OUTSIDE__"))
            all += "#undef " + word + "\n";
        for (std::size_t at = 0; (at = source.find("#ifndef TUTTI_ONCE_", at)) != std::string::npos; ++at) {
            all += "#undef" + source.substr(at + 7, source.find('\n', at) - at - 6);
        }
        all += source + "\n@\n";
    }
    // A condition may be malformed; cpp then takes it as false and goes on.
    const CommandResult result =
        run_command({.command = {"cpp", "-P", "-w", scratch.write("all.c", all)}}, 120);
    std::vector<std::string> outputs(1);
    for (const char letter : result.output) {
        if (letter == '@') outputs.emplace_back();
        if (letter != '@' && letter != ' ' && letter != '\n') outputs.back() += letter;
    }
    outputs.pop_back();
    return outputs;
}

TEST(PreprocessorProperty, ProgramsMeanWhatTheirFilesMeanAndEqualKeysMeanEqualPrograms) {
    constexpr unsigned jobs = 40;
    constexpr std::int64_t configurations = 12;
    const std::array<std::string, 2> surroundings{"", "#define OUTSIDE\n#define __OUTSIDE__ 2\n"};
    // --gtest_shuffle --gtest_repeat=N explores further.
    const unsigned first_seed =
        GTEST_FLAG_GET(shuffle) ? jobs * ::testing::UnitTest::GetInstance()->random_seed() : 0;
    std::size_t distinct_keys = 0;
    for (unsigned seed = 0; seed < jobs; ++seed) {
        const Scratch scratch;
        const Job job = source_job(RandomSource(first_seed + seed).files());
        const ProgramMaker maker(job);
        std::vector<std::string> keys;
        std::vector<std::string> sources;
        for (std::int64_t k = 0; k < configurations; ++k) {
            const NamedValues configuration{{"p0", k % 2}, {"p1", k / 2 % 2 * 3}, {"mode", k / 4}};
            Program program = maker.make(Role::kernel, {}, configuration, generic_device(), "");
            ASSERT_EQ(program.fault, "");
            for (const std::string& outside : surroundings) {
                // Each copy differs, since #pragma once takes equal files for one.
                const std::string folder = std::to_string(sources.size());
                for (const auto& [name, text] : job.files)
                    scratch.write(fmt::format("{}/{}", folder, name), fmt::format("{}// {}\n", text, folder));
                std::string original = outside;
                for (const auto& [name, value] : configuration)
                    original += fmt::format("#define {} {}\n", name, to_text(value));
                sources.push_back(original + fmt::format("#include \"{}/main.c\"", folder));
                sources.push_back(outside + program.source);
                keys.push_back(program.key + outside);
            }
        }
        const std::vector<std::string> outputs = preprocess_each(sources, scratch);
        ASSERT_EQ(outputs.size(), sources.size()) << job.files.at("main.c");
        std::map<std::string, std::string> meanings;
        for (std::size_t k = 0; k < keys.size(); ++k) {
            ASSERT_EQ(outputs[2 * k], outputs[2 * k + 1]) << sources[2 * k] << "\n" << sources[2 * k + 1];
            ASSERT_EQ(meanings.try_emplace(keys[k], outputs[2 * k]).first->second, outputs[2 * k])
                << sources[2 * k + 1];
        }
        distinct_keys += meanings.size() / surroundings.size();
    }
    EXPECT_LT(distinct_keys, jobs * configurations * 85 / 100);
}

}  // namespace
}  // namespace tutti::detail::testing
