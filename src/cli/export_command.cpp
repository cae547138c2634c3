#include <unistd.h>

#include <algorithm>
#include <memory>

#include "backends/compiler.h"
#include "cli/selection_options.h"
#include "core/error.h"
#include "exchange/export.h"
#include "report/analysis/added_metrics.h"
#include "report/analysis/bars.h"
#include "report/export/bundle_export.h"
#include "report/export/header_export.h"
#include "report/export/table_export.h"
#include "report/output.h"
#include "report/text.h"
#include "worker/compiling/compile_pool.h"

namespace tutti::detail {
namespace {

struct ExportOptions {
    std::string results;
    std::string format = "csv";
    std::string output;
    Selection selection;
    std::string where;
    std::string prefix;
    std::vector<std::string> metrics;

    bool is_table() const { return format == "csv" || format == "json"; }
};

void check_export_options(const ExportOptions& given) {
    const std::vector<std::string> formats{"csv", "json", "t4", "kernel-tuner", "header", "bundle"};
    if (std::ranges::find(formats, given.format) == formats.end()) {
        throw InputError("--format takes one of " + joined(formats) + ", not '" + given.format + "'");
    }
    if (!given.where.empty() && !given.is_table()) throw InputError("--where needs --format csv or json");
    if (!given.prefix.empty() && given.format != "header") throw InputError("--prefix needs --format header");
    if (!given.metrics.empty() && (given.format == "header" || given.format == "bundle"))
        throw InputError("a " + given.format + " holds no metrics, so it takes no --metric");
    if (given.format == "csv" && (given.output.ends_with(".bundle") || given.output.ends_with(".h")))
        warn(given.output + " gets CSV; --format bundle or --format header would give what its name says");
    if (given.format == "bundle" && given.output.empty() && ::isatty(STDOUT_FILENO) != 0)
        throw InputError("a bundle is not text; name its file with -o");
}

/// Older and unfinished results lack the binary. The cache may have it, or this machine the same compiler.
void find_lost_binary(TimedProgram& timed, const BundledChoice& choice) {
    BinaryCache cache;
    const Program& program = timed.program;
    std::optional<Binary> binary = cache.find(program.key);
    if (!binary && std::ranges::count(identify_compilers(program.language, choice.compiler),
                                      program.toolchain, &CompilerIdentity::toolchain) > 0) {
        // A cache would pass it off as the timed one next time.
        BinaryCache none("", 0);
        binary = CompilePool(1, MeasureSettings().compile_timeout, none).find_or_compile(program);
        timed.is_rebuilt = true;
    }
    if (binary && binary->status == Status::ok) timed.binary = std::move(*binary);
}

void export_for_tuner(const std::string& format, const Results& results, const Campaigns& campaigns,
                      Output& output) {
    if (campaigns.empty()) throw InputError("no campaign has started, so there is nothing to export");
    if (campaigns.size() > 1) {
        throw InputError("a " + format +
                         " file holds one campaign; choose it with --device, --problem or --campaign:" +
                         campaign_list(campaigns));
    }
    (format == "t4" ? write_t4 : write_kernel_tuner_cache)(results, *campaigns.front(), output.stream());
    output.write("");
}

int run_export(const ExportOptions& given) {
    check_export_options(given);
    Output output(given.output, given.results);
    const Results results = with_metrics(load_for_ranking(given.results), given.metrics);
    const Campaigns campaigns = select_campaigns(results, given.selection);
    if (given.is_table()) {
        export_table(results, campaigns, given.where,
                     given.format == "csv" ? TableFormat::csv : TableFormat::json,
                     [&](std::string_view block) { output.write(block); });
    } else if (given.format == "header") {
        output.write(lookup_header(results, campaigns, given.prefix));
    } else if (given.format == "bundle") {
        output.write(bundle_file(results, campaigns, find_lost_binary));
    } else {
        export_for_tuner(given.format, results, campaigns, output);
    }
    return exit_done;
}

Command::Action declare_export(Options& options) {
    const auto given = std::make_shared<ExportOptions>();
    options.require("results", &given->results, "The results file");
    options.add("--format", &given->format, "csv (default), json, t4, kernel-tuner, header or bundle");
    options.add("-o,--output", &given->output, "Write to this file instead of standard output");
    options.add("--where", &given->where, "For csv and json: only rows for which this expression holds");
    options.add("--prefix", &given->prefix, "For header: how its names start (default: the kernel's name)");
    add_metric_option(options, given->metrics);
    add_selection_options(options, given->selection);
    return [given] { return run_export(*given); };
}

const Command export_command{"export", "Write results as a table, for another tuner, or for an application",
                             "  tutti export blur.h5 --format csv -o blur.csv\n"
                             "  tutti export blur.h5 --format json --where \"status != 'ok'\"\n"
                             "  tutti export blur.h5 --format kernel-tuner --device A100 -o cache.json\n"
                             "  tutti export blur.h5 --format header -o blur_tuned.h\n"
                             "  tutti export blur.h5 --format bundle -o blur.bundle",
                             declare_export};

}  // namespace
}  // namespace tutti::detail
