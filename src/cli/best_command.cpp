#include <algorithm>
#include <memory>

#include "cli/selection_options.h"
#include "core/error.h"
#include "report/analysis/added_metrics.h"
#include "report/analysis/bars.h"
#include "report/output.h"
#include "report/text/best.h"

namespace tutti::detail {
namespace {

struct BestOptions {
    std::string results;
    Selection selection;
    std::string where;
    std::vector<std::string> metrics;
    bool maximize = false;
    std::optional<std::uint64_t> top;
    bool json = false;
};

int run_best(const BestOptions& given) {
    if (given.top == 0U) throw InputError("--top takes a count of 1 or more");
    if (given.maximize && given.metrics.empty()) throw InputError("--maximize needs --metric");
    Results results = load_for_ranking(given.results);
    std::string metric;
    for (const std::string& text : given.metrics) {
        const bool is_new = defines_a_metric(results, text) || &text != &given.metrics.back();
        metric = is_new ? defined_name(text) : text;
        if (is_new) results = with_metrics(std::move(results), {text});
    }
    const Campaigns campaigns = select_campaigns(results, given.selection);
    if (!metric.empty()) check_quantity(campaigns, metric);

    const std::vector<std::string> extras = extra_names(campaigns);
    const tutti::Query asked{given.top.value_or(1), given.where, metric, given.maximize};
    std::vector<Standing> standings;
    for (const Campaign* campaign : campaigns)
        standings.push_back(standing_of(*campaign, query_for(*campaign, asked, extras)));
    const bool plain = given.where.empty() && metric.empty();
    const std::vector<Portability> portable = portabilities(plain ? campaigns : Campaigns());
    Output().write(given.json ? best_json(standings, portable) : best_text(standings, portable));
    const auto is_won = [](const Standing& standing) { return !standing.ranking.leaders.empty(); };
    return std::ranges::any_of(standings, is_won) ? exit_done : exit_failed;
}

Command::Action declare_best(Options& options) {
    const auto given = std::make_shared<BestOptions>();
    options.require("results", &given->results, "The results file");
    options.add("--json", &given->json, "Print a JSON list with one object per campaign");
    options.add("--top", &given->top, "List this many configurations");
    options.add("--where", &given->where, "Only configurations for which this expression holds");
    options.add("--metric", &given->metrics,
                "Rank by this quantity, lowest first, or by a new one, as NAME=EXPRESSION; the last ranks");
    options.add("--maximize", &given->maximize, "Rank the metric highest first");
    add_selection_options(options, given->selection);
    return [given] { return run_best(*given); };
}

const Command best_command{
    "best", "Show each campaign's winner",
    "  tutti best blur.h5\n"
    "  tutti best blur.h5 --top 10 --where 'block_size_x >= 64 and registers < 48'\n"
    "  tutti best blur.h5 --device A100 --problem width=4096 --json\n"
    "  tutti best blur.h5 --metric 'mpixels_per_s=width * height / time_ms / 1e3' --maximize",
    declare_best};

}  // namespace
}  // namespace tutti::detail
