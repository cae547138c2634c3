#include <memory>

#include "cli/command.h"
#include "core/error.h"
#include "report/analysis/bars.h"
#include "report/analysis/comparison.h"
#include "report/analysis/selection.h"
#include "report/output.h"

namespace tutti::detail {
namespace {

struct CompareOptions {
    std::string a;
    std::string b;
    Selection selection;
    std::optional<double> threshold;
    std::optional<std::uint64_t> top;
    bool different_kernels = false;
    bool json = false;
};

/// With two --device options, the first is A's and the second B's.
Campaigns compare_side(const CompareOptions& given, const Results& results, std::size_t side) {
    Selection selection = given.selection;
    if (selection.devices.size() == 2) selection.devices = {given.selection.devices[side]};
    Campaigns campaigns = select_campaigns(results, selection);
    if (!given.b.empty() || given.selection.devices.size() == 2) return campaigns;
    const std::vector<Campaigns> models = by_model(campaigns);
    if (models.size() == 2) return models[side];
    throw InputError("compare takes two files, or two device models of one: give --device twice. " + given.a +
                     " has:" + campaign_list(all_campaigns(results)));
}

int run_compare(const CompareOptions& given) {
    if (given.selection.devices.size() > 2)
        throw InputError("--device takes one model for both sides, or one for each");
    ComparisonSettings settings;
    if (given.threshold) settings.threshold = *given.threshold / 100;
    if (settings.threshold < 0) throw InputError("--threshold takes a percentage of 0 or more");
    settings.top = given.top.value_or(settings.top);

    const Results first = load_for_ranking(given.a);
    const Results second = given.b.empty() ? Results() : load_for_ranking(given.b);
    const std::string kernels = given.b.empty() ? "" : kernel_difference(first, second);
    if (!kernels.empty() && !given.different_kernels) {
        throw InputError(given.a + " and " + given.b + " hold different kernels: " + kernels +
                         "; if they do the same work, give --different-kernels");
    }
    const Campaigns a_side = compare_side(given, first, 0);
    const Campaigns b_side = compare_side(given, given.b.empty() ? first : second, 1);
    std::vector<Comparison> comparisons;
    std::vector<std::string> blocks;
    for (const auto& [a, b] : pair_campaigns(a_side, b_side)) {
        if (const std::string difference = problem_difference(a->info, b->info); !difference.empty()) {
            warn("A and B solve different problems: " + difference);
        }
        comparisons.push_back(compare(*a, *b, settings));
        comparisons.back().kernel_difference = kernels;
        blocks.push_back(comparison_text(comparisons.back(), given.a, given.b.empty() ? given.a : given.b));
    }
    Output().write(given.json ? comparisons_json(comparisons) : joined(blocks, "\n"));
    return exit_done;
}

Command::Action declare_compare(Options& options) {
    const auto given = std::make_shared<CompareOptions>();
    options.require("a", &given->a, "A results file");
    options.add("b", &given->b, "Another; without it, two device models of the first are compared");
    options.add("--device", &given->selection.devices,
                "Only this device model; given twice, A's and then B's");
    options.add("--problem", &given->selection.problem, "Only the problem with this constant, as NAME=VALUE");
    options.add("--threshold", &given->threshold,
                "Differences up to this percentage count as noise (default 1)");
    options.add("--top", &given->top, "List this many of the largest differences (default 10)");
    options.add("--different-kernels", &given->different_kernels,
                "Compare even if the files hold different kernels");
    options.add("--json", &given->json, "Print a JSON list with one object per pair of campaigns");
    return [given] { return run_compare(*given); };
}

const Command compare_command{
    "compare", "Set two runs or two device models side by side",
    "  tutti compare before.h5 after.h5\n  tutti compare blur.h5 --device A100 --device H100",
    declare_compare};

}  // namespace
}  // namespace tutti::detail
