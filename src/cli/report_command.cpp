#include <filesystem>
#include <memory>

#include "cli/selection_options.h"
#include "core/error.h"
#include "report/analysis/added_metrics.h"
#include "report/analysis/bars.h"
#include "report/html/html_report.h"
#include "report/output.h"

namespace tutti::detail {
namespace {

struct ReportOptions {
    std::string results;
    std::string output;
    Selection selection;
    std::vector<std::string> metrics;
};

int run_report(const ReportOptions& given) {
    const std::string beside = std::filesystem::path(given.results).replace_extension(".html");
    Output output(given.output.empty() ? beside : given.output, given.results);
    const Results results = with_metrics(load_for_ranking(given.results), given.metrics);
    output.write(html_report(results, select_campaigns(results, given.selection)));
    if (given.output.empty()) Output().write(beside + "\n");
    return exit_done;
}

Command::Action declare_report(Options& options) {
    const auto given = std::make_shared<ReportOptions>();
    options.require("results", &given->results, "The results file");
    options.add("-o,--output", &given->output,
                "The page to write (default: beside the results, ending in .html)");
    add_metric_option(options, given->metrics);
    add_selection_options(options, given->selection);
    return [given] { return run_report(*given); };
}

const Command report_command{
    "report", "Write one HTML page with winners, charts and failures",
    "  tutti report blur.h5 -o blur.html\n  tutti report blur.h5 --device A100 -o a100.html", declare_report};

}  // namespace
}  // namespace tutti::detail
