#include <memory>

#include "cli/new_results_options.h"
#include "exchange/import.h"

namespace tutti::detail {
namespace {

struct ImportOptions {
    std::string file;
    std::string device;
    DirectionOptions objective;
    NewResults output;
};

Results imported_results(const ImportOptions& given) {
    Results results = read_any_results(given.file, given.objective.direction());
    if (given.device.empty()) return results;
    if (results.campaigns.size() != 1) fail_at({given.file}, "--device needs a file with one campaign");
    results.campaigns[0].info.model.name = given.device;
    for (DeviceRecord& device : results.devices) device.info.model.name = given.device;
    return results;
}

Command::Action declare_import(Options& options) {
    const auto given = std::make_shared<ImportOptions>();
    options.require("file", &given->file, "A Kernel Tuner cache, or T4 or KTT results; gzipped or not");
    given->output.declare(options);
    given->objective.declare(options);
    options.add("--device", &given->device,
                "The device's name (default: what the file says, or else its own name)");
    return [given] { return given->output.write([&] { return imported_results(*given); }); };
}

const Command import_command{"import", "Turn another tuner's results into a results file",
                             "  tutti import cache.json -o blur.h5\n"
                             "  tutti import t4.json.gz --device 'NVIDIA A100' -o blur.h5",
                             declare_import};

}  // namespace
}  // namespace tutti::detail
