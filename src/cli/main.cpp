#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <map>

#include "backends/factories.h"
#include "cli/command.h"
#include "cli/parse_words.h"
#include "cluster/rank_process.h"
#include "core/error.h"
#include "core/version.h"

namespace tutti::detail {
namespace {

/// CLI11 would wrap "-1" around to a huge count.
template <class Number>
Number parse_number(const std::string& option, const std::string& text) {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) {
        const char* kind = std::is_integral_v<Number> ? "a whole number of 0 or more" : "a number";
        throw InputError(option + " takes " + kind + ", not '" + text + "'");
    }
    return number;
}

class Cli11Options final : public Options {
public:
    explicit Cli11Options(CLI::App& app) : app_(app) {}

    void add(const std::string& names, Target target, const std::string& help) override {
        declare(names, target, help);
    }
    void require(const std::string& names, Target target, const std::string& help) override {
        declare(names, target, help)->required();
    }

private:
    CLI::Option* declare(const std::string& names, Target target, const std::string& help) {
        return std::visit([&](auto* value) { return bind(names, *value)->description(help); }, target);
    }
    template <class Flag>
    CLI::Option* bind_flag(const std::string& names, Flag& value) {
        // CLI11 would take a value such as --converge=0.99 for false.
        const std::vector<std::string> truths{"true", "false", "1", "0", "yes", "no", "on", "off"};
        // A function, so that a flag that is not given leaves an optional empty.
        const auto set = [&value](std::int64_t count) { value = count > 0; };
        return app_.add_flag_function(names, set)
            ->check(CLI::IsMember(truths, CLI::ignore_case).description(""));
    }
    CLI::Option* bind(const std::string& names, bool& value) { return bind_flag(names, value); }
    CLI::Option* bind(const std::string& names, std::optional<bool>& value) {
        return bind_flag(names, value);
    }
    CLI::Option* bind(const std::string& names, std::string& value) { return app_.add_option(names, value); }
    CLI::Option* bind(const std::string& names, std::vector<std::string>& values) {
        // Taken from the raw results, since CLI11 would split a value that is written in brackets.
        CLI::Option* option = app_.add_option(names, [&values](const CLI::results_t& given) {
            values = given;
            return true;
        });
        return option->type_name("TEXT")
            ->take_all()
            ->expected(1, names.starts_with('-') ? 1 : -1)
            ->allow_extra_args(!names.starts_with('-'));
    }
    template <class Number>
    CLI::Option* bind(const std::string& names, std::optional<Number>& value) {
        const auto parse = [&value, names](const std::string& text) {
            value = parse_number<Number>(names, text);
        };
        return app_.add_option_function<std::string>(names, parse)->type_name("NUMBER");
    }

    CLI::App& app_;
};

std::string version_text() {
    return "tutti " + version_number() + " (" + backends_of_this_build() + "), commit " + source_commit();
}

/// Takes part in the job only to end it with this error, so that it is printed once and no rank waits.
int refuse_on_all_ranks(const InputError& error) {
    return run_on_all_ranks({[&](Rank, Outbox&) -> std::unique_ptr<Worker> { throw error; },
                             [&](Transport&) -> RunEnding { throw error; }});
}

int dispatch(int argc, char** argv) {
    CLI::App app(program_summary, "tutti");
    app.set_version_flag("--version", version_text());
    app.require_subcommand(0, 1);
    app.footer(
        "Examples:\n  tutti init blur.cu\n  mpirun -n 4 tutti tune job.toml -o blur.h5\n  tutti best "
        "blur.h5\n\n"
        "`tutti COMMAND --help` describes one command.");

    std::ranges::sort(Command::all(), {},
                      [](const Command* command) { return std::string_view(command->name); });
    std::map<const CLI::App*, Command::Action> actions;
    std::vector<std::string> public_names;
    for (const Command* command : Command::all()) {
        CLI::App* parser = app.add_subcommand(command->name, command->summary);
        parser->footer(std::string("Examples:\n") + command->examples);
        if (*command->summary == '\0') {
            parser->group("");
        } else {
            public_names.emplace_back(command->name);
        }
        Cli11Options options(*parser);
        actions[parser] = command->declare(options);
    }

    const auto refuse = [&](const InputError& error) {
        const std::string_view name = argc > 1 ? argv[1] : "";
        if (name == "tune" || name == "devices" || name == "doctor") return refuse_on_all_ranks(error);
        throw error;
    };
    try {
        app.parse(argc, argv);
    } catch (const InputError& error) {
        return refuse(error);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        if (app.get_subcommands().empty() && argc > 1 && argv[1][0] != '-') {
            throw InputError(std::string("unknown command '") + argv[1] + "'" +
                             suggest(argv[1], public_names));
        }
        return refuse(InputError(std::string(error.what()) + "; see --help"));
    }
    if (app.get_subcommands().empty()) {
        std::cerr << app.help();
        return exit_bad_input;
    }
    const int code = actions.at(app.get_subcommands().front())();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
        fail_with_errno("cannot write to standard output");
    return code;
}

}  // namespace

void parse_words(const std::vector<std::string>& words, const std::function<void(Options&)>& declare) {
    CLI::App app;
    app.set_help_flag();
    Cli11Options options(app);
    declare(options);
    try {
        app.parse(std::vector(words.rbegin(), words.rend()));
    } catch (const CLI::ParseError& error) {
        throw InputError(error.what());
    }
}

}  // namespace tutti::detail

int main(int argc, char** argv) {
    // A write past `ulimit -f` then fails with an error that can be reported.
    std::signal(SIGXFSZ, SIG_IGN);
    // Some launchers leave it ignored, which would hide how children ended.
    std::signal(SIGCHLD, SIG_DFL);
    const tutti::detail::WarningScope warnings([](std::string_view message) {
        std::fputs(("tutti: warning: " + std::string(message) + "\n").c_str(), stderr);
    });
    try {
        return tutti::detail::dispatch(argc, argv);
    } catch (const std::exception& error) {
        tutti::detail::print_error(error.what());
        return tutti::detail::exit_code_for(error);
    }
}
