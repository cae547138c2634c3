#include <memory>

#include "cli/new_results_options.h"

namespace tutti::detail {
namespace {

struct RecoverOptions {
    std::string results;
    NewResults output;
};

Command::Action declare_recover(Options& options) {
    const auto given = std::make_shared<RecoverOptions>();
    options.require("results", &given->results, "The results file whose journal is damaged");
    given->output.declare(options);
    return [given] { return given->output.write([&] { return recover_results(given->results); }); };
}

const Command recover_command{"recover", "Save what is whole in results with a damaged journal",
                              "  tutti recover blur.h5 -o saved.h5\n"
                              "  tutti tune job.toml -o saved.h5   # measures again what was lost",
                              declare_recover};

}  // namespace
}  // namespace tutti::detail
