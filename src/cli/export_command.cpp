#include <memory>

#include "cli/selection_options.h"
#include "core/error.h"
#include "report/output.h"
#include "report/table_export.h"
#include "store/store.h"

namespace tutti {
namespace {

struct ExportOptions {
    std::string results;
    std::string format = "csv";
    std::string output;
    Selection selection;
    std::string where;
};

int run_export(const ExportOptions& given) {
    if (given.format != "csv" && given.format != "json") throw InputError("--format takes csv or json");
    Output output(given.output, given.results);
    const Results results = load_results(given.results);
    export_table(results, select_campaigns(results, given.selection), given.where,
                 given.format == "csv" ? TableFormat::csv : TableFormat::json,
                 [&](std::string_view block) { output.write(block); });
    return exit_done;
}

Command::Action declare_export(Options& options) {
    const auto given = std::make_shared<ExportOptions>();
    options.require("results", &given->results, "The results file");
    options.add("--format", &given->format, "csv (default) or json");
    options.add("-o,--output", &given->output, "Write to this file instead of standard output");
    options.add("--where", &given->where, "Only rows for which this expression holds");
    add_selection_options(options, given->selection);
    return [given] { return run_export(*given); };
}

const Command export_command{"export", "Write results in another format",
                             "  tutti export blur.h5 --format csv -o blur.csv", declare_export};

}  // namespace
}  // namespace tutti
