#include <memory>

#include "cli/new_results_options.h"
#include "exchange/import.h"
#include "exchange/merge.h"

namespace tutti::detail {
namespace {

struct MergeOptions {
    std::vector<std::string> inputs;
    DirectionOptions objective;
    NewResults output;
};

Results merged_results(const MergeOptions& given) {
    const std::vector<std::string>& inputs = given.inputs;
    Direction direction = given.objective.direction();
    Results results = read_any_results(inputs.front(), direction);
    if (!results.campaigns.empty()) direction.known = results.campaigns.front().info.objectives;
    for (std::size_t k = 1; k < inputs.size(); ++k)
        merge_into(results, read_any_results(inputs[k], direction), inputs[k]);
    return results;
}

Command::Action declare_merge(Options& options) {
    const auto given = std::make_shared<MergeOptions>();
    options.require(
        "results", &given->inputs,
        "The files to join. A configuration in several keeps its first failure, or else its first result");
    given->output.declare(options);
    given->objective.declare(options);
    return [given] { return given->output.write([&] { return merged_results(*given); }); };
}

const Command merge_command{
    "merge", "Join the results of separate jobs",
    "  tutti merge a100.h5 h100.h5 -o both.h5\n"
    "  tutti merge running.h5 -o so_far.h5   # one HDF5 file from a running or killed job",
    declare_merge};

}  // namespace
}  // namespace tutti::detail
