#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <memory>
#include <sstream>
#include <thread>

#include "cli/command.h"
#include "cli/contest.h"
#include "core/error.h"
#include "exchange/import.h"
#include "job/assignments.h"
#include "report/export/csv.h"
#include "report/output.h"
#include "report/text.h"
#include "strategies/strategy.h"

namespace tutti::detail {
namespace {

struct ContestOptions {
    std::vector<std::string> tables, strategies, command, at, at_seconds;
    std::optional<std::uint64_t> seeds, seed, in_flight, prior_size, threads;
    std::string priors = "none";
    bool each = false;
    bool csv = false;
};

std::vector<ContestTable> contest_tables(const std::vector<std::string>& paths) {
    std::vector<ContestTable> tables;
    for (const std::string& path : paths) {
        Results results = read_any_results(path);
        std::vector<Campaign> campaigns = std::exchange(results.campaigns, {});
        std::erase_if(campaigns, [](const Campaign& campaign) { return campaign.trials.empty(); });
        if (campaigns.empty()) fail_at({path}, "there are no results to replay");
        std::filesystem::path file(path);
        if (file.extension() == ".gz") file.replace_extension();
        for (Campaign& campaign : campaigns) {
            const std::string number = campaigns.size() > 1 ? fmt::format("#{}", campaign.info.id) : "";
            results.campaigns.clear();
            results.campaigns.push_back(std::move(campaign));
            tables.emplace_back(file.stem().string() + number, path, results);
        }
    }
    return tables;
}

/// NAME or NAME:OPTION=VALUE,...
SearchSettings contest_search(const std::string& text, const ContestOptions& given) {
    std::istringstream stream(text);
    SearchSettings search{""};
    std::getline(stream, search.strategy, ':');
    std::vector<std::string> assignments;
    for (std::string word; std::getline(stream, word, ',');) {
        if (word.find('=') == std::string::npos)
            throw InputError("--strategy takes NAME:OPTION=VALUE,..., not '" + text + "'");
        assignments.push_back(word);
    }
    search.options = parse_assignments(assignments);
    if (search.strategy == "external") search.command = given.command;
    return search;
}

template <class Number>
std::vector<Number> contest_checkpoints(const std::string& option, const std::vector<std::string>& words) {
    std::vector<Number> numbers;
    for (const std::string& word : words) {
        Number& number = numbers.emplace_back();
        const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
        if (error == std::errc() && end == word.data() + word.size() && number > 0 && std::isfinite(number))
            continue;
        throw InputError(fmt::format("{} takes a {}number above 0, not '{}'", option,
                                     std::is_integral_v<Number> ? "whole " : "", word));
    }
    std::ranges::sort(numbers);
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    return numbers;
}

/// A round time within which typical trials of the quickest table stay inside the largest count.
double contest_default_seconds(const Contest& contest, const std::vector<ContestTable>& tables) {
    double seconds = HUGE_VAL;
    for (const ContestTable& table : tables) {
        const auto count =
            static_cast<double>(std::min<std::uint64_t>(contest.at_evaluations.back(), table.size));
        seconds = std::min(seconds,
                           table.typical_seconds * std::ceil(count / static_cast<double>(contest.in_flight)));
    }
    const double unit = std::pow(10, std::floor(std::log10(seconds)));
    return unit * std::floor(seconds / unit);
}

std::uint64_t contest_count(const char* option, std::uint64_t count) {
    constexpr std::uint64_t most = 100000;
    if (count < 1 || count > most)
        throw InputError(fmt::format("{} takes a count from 1 to {}", option, most));
    return count;
}

Contest::Prior contest_prior(const ContestOptions& given, const std::vector<ContestTable>& tables) {
    if (given.priors == "none" && given.prior_size) throw InputError("--prior-size needs --priors");
    if (given.priors == "none") return Contest::Prior::none;
    if (given.priors != "tuned" && given.priors != "shuffled") {
        throw InputError("--priors takes none, tuned or shuffled, not '" + given.priors + "'");
    }
    for (const ContestTable& table : tables) {
        if (std::ranges::count(tables, table.kernel, &ContestTable::kernel) > 1) continue;
        throw InputError(
            fmt::format("--priors needs another table of kernel '{}' beside {}", table.kernel, table.name));
    }
    return given.priors == "tuned" ? Contest::Prior::tuned : Contest::Prior::shuffled;
}

Contest contest_of(const ContestOptions& given, const std::vector<ContestTable>& tables) {
    Contest contest;
    for (const std::string& text : given.strategies) contest.searches.push_back(contest_search(text, given));
    if (!given.command.empty() &&
        std::ranges::count(contest.searches, "external", &SearchSettings::strategy) == 0) {
        throw InputError("--strategy-command needs --strategy external");
    }
    contest.first_seed = given.seed.value_or(contest.first_seed);
    contest.seeds = contest_count("--seeds", given.seeds.value_or(contest.seeds));
    contest.in_flight = contest_count("--in-flight", given.in_flight.value_or(contest.in_flight));
    contest.prior = contest_prior(given, tables);
    contest.prior_size = contest_count("--prior-size", given.prior_size.value_or(contest.prior_size));
    contest.threads =
        contest_count("--threads", given.threads.value_or(std::max(1U, std::thread::hardware_concurrency())));
    contest.at_evaluations = contest_checkpoints<std::uint64_t>("--at", given.at);
    contest.at_seconds = contest_checkpoints<double>("--at-seconds", given.at_seconds);
    if (given.at_seconds.empty()) contest.at_seconds = {contest_default_seconds(contest, tables)};
    return contest;
}

Row contest_heading(const Contest& contest, bool csv) {
    Row row{"strategy", "table"};
    for (const std::uint64_t count : contest.at_evaluations)
        row.push_back(fmt::format("{}{}", csv ? "frac_" : "at ", count));
    for (const double seconds : contest.at_seconds)
        row.push_back(csv ? fmt::format("frac_{:g}s", seconds) : fmt::format("at {:g} s", seconds));
    row.push_back(csv ? "seconds" : fmt::format("s for {}", contest.at_evaluations.back()));
    row.emplace_back(csv ? "ms_per_proposal" : "ms per proposal");
    return row;
}

Row contest_row(const std::string& strategy, const std::string& table, const ContestResult& result,
                bool csv) {
    Row row{strategy, table};
    for (const double score : result.scores) row.push_back(fmt::format("{:.{}f}", score, csv ? 6 : 3));
    row.insert(row.end(), {number_text(result.seconds), fmt::format("{:.3f}", result.ms_per_proposal)});
    return row;
}

int run_compare_strategies(ContestOptions given) {
    if (given.at.empty()) given.at = {"50", "100", "220"};
    if (given.strategies.empty()) {
        given.strategies = strategy_names();
        if (given.command.empty()) std::erase(given.strategies, "external");
    }
    const std::vector<ContestTable> tables = contest_tables(given.tables);
    const Contest contest = contest_of(given, tables);
    const ContestResults grid = run_contest(contest, tables);

    std::vector<Row> rows{contest_heading(contest, given.csv)};
    for (std::size_t e = 0; e < grid.size(); ++e) {
        ContestResult mean;
        for (std::size_t s = 0; s < tables.size(); ++s) {
            mean.add(grid[e][s], 1 / static_cast<double>(tables.size()));
            if (given.each)
                rows.push_back(contest_row(given.strategies[e], tables[s].name, grid[e][s], given.csv));
        }
        rows.push_back(contest_row(given.strategies[e], "mean", mean, given.csv));
    }
    std::string text;
    for (const Row& row : rows) text += csv_line({row.begin(), row.end()});
    Output().write(given.csv ? text : aligned(rows, ""));
    return exit_done;
}

Command::Action declare_compare_strategies(Options& options) {
    const auto given = std::make_shared<ContestOptions>();
    options.require("tables", &given->tables, "Recorded spaces: results of tutti, Kernel Tuner, T4 or KTT");
    options.add("--strategy", &given->strategies, "NAME or NAME:OPTION=VALUE,...; repeatable (default: all)");
    options.add("--strategy-command", &given->command,
                "A word of the command of strategy 'external'; repeatable");
    options.add("--at", &given->at, "Score after this many evaluations; repeatable (default: 50, 100, 220)");
    options.add("--at-seconds", &given->at_seconds, "Score after this much simulated time; repeatable");
    options.add("--seeds", &given->seeds, "Runs of each strategy on each table (default: 20)");
    options.add("--seed", &given->seed, "The first seed (default: 1)");
    options.add("--in-flight", &given->in_flight, "Trials that run at once (default: 1)");
    options.add("--priors", &given->priors,
                "From the kernel's other tables: none (default), tuned or shuffled");
    options.add("--prior-size", &given->prior_size, "Results in each prior (default: 220)");
    options.add("--threads", &given->threads, "Seeds that run at once (default: one for each core)");
    options.add("--each", &given->each, "Add a row for each table");
    options.add("--csv", &given->csv, "Print CSV");
    return [given] { return run_compare_strategies(*given); };
}

const Command compare_strategies_command{
    "compare-strategies", "Score search strategies on recorded spaces, as a fraction of the optimum",
    "  tutti compare-strategies blur.h5\n"
    "  tutti compare-strategies *.json.gz --strategy auto --strategy pso:popsize=30 --at 100 --in-flight 32\n"
    "  tutti compare-strategies a100.h5 h100.h5 --strategy auto --priors tuned --each --csv\n"
    "  tutti compare-strategies blur.h5 --strategy external --strategy-command ./my_strategy.py",
    declare_compare_strategies};

}  // namespace
}  // namespace tutti::detail
