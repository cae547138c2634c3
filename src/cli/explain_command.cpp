#include <algorithm>
#include <memory>

#include "cli/selection_options.h"
#include "cli/winner_code.h"
#include "core/error.h"
#include "report/analysis/added_metrics.h"
#include "report/analysis/bars.h"
#include "report/output.h"
#include "report/text/explanation.h"

namespace tutti::detail {
namespace {

struct ExplainOptions {
    std::string results;
    Selection selection;
    std::string where;
    std::vector<std::string> metrics;
    std::optional<std::uint64_t> top;
    bool json = false;
    bool ptx = false;
    bool sass = false;
};

int print_winner_code(const ExplainOptions& given, const Results& results, const Standing& standing) {
    const Entry* winner = standing.ranking.winner();
    if (winner == nullptr) throw std::runtime_error("there is no winner");
    Output().write(
        (given.ptx ? winner_ptx : winner_sass)(results, standing.campaign->info, winner->trial->point));
    return exit_done;
}

int run_explain(const ExplainOptions& given) {
    if (given.top == 0U) throw InputError("--top takes a count of 1 or more");
    if ((given.ptx && given.sass) || ((given.ptx || given.sass) && given.json))
        throw InputError("give only one of --json, --ptx and --sass");
    const Results results = with_metrics(load_for_ranking(given.results), given.metrics);
    const Campaigns campaigns = select_campaigns(results, given.selection);
    const tutti::Query asked{given.top.value_or(3), given.where};
    const std::vector<std::string> extras = extra_names(campaigns);
    std::vector<Standing> standings;
    for (const Campaign* campaign : campaigns)
        standings.push_back(standing_of(*campaign, query_for(*campaign, asked, extras)));
    if (given.ptx || given.sass) {
        if (standings.size() == 1) return print_winner_code(given, results, standings.front());
        throw InputError(
            "--ptx and --sass need one campaign; choose it with --device, --problem or --campaign:" +
            campaign_list(campaigns));
    }
    std::vector<Explanation> explanations;
    explanations.reserve(standings.size());
    for (const Standing& standing : standings) explanations.emplace_back(results, standing, asked.top - 1);
    Output().write(given.json ? explanation_json(explanations) : explanation_text(explanations));
    const auto is_won = [](const Explanation& explanation) { return !explanation.rivals.empty(); };
    return std::ranges::any_of(explanations, is_won) ? exit_done : exit_failed;
}

Command::Action declare_explain(Options& options) {
    const auto given = std::make_shared<ExplainOptions>();
    options.require("results", &given->results, "The results file");
    options.add("--json", &given->json, "Print a JSON list with one object per campaign");
    options.add("--ptx", &given->ptx, "Print the winner's PTX instead");
    options.add("--sass", &given->sass, "Print the winner's machine code instead");
    options.add("--top", &given->top, "Set this many leaders beside the baseline; default: 3");
    options.add("--where", &given->where, "Only configurations for which this expression holds");
    add_metric_option(options, given->metrics);
    add_selection_options(options, given->selection);
    return [given] { return run_explain(*given); };
}

const Command explain_command{
    "explain", "Say why the winner wins, and what limits it",
    "  tutti explain blur.h5\n"
    "  tutti explain blur.h5 --metric 'gflops=18 * width * height / time_ms / 1e6'\n"
    "  tutti explain blur.h5 --device A100 --sass > winner.sass",
    declare_explain};

}  // namespace
}  // namespace tutti::detail
