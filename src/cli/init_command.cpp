#include <fmt/core.h>

#include <memory>

#include "cli/command.h"
#include "cli/new_job_file.h"
#include "job/starter.h"

namespace tutti::detail {
namespace {

struct InitRequest {
    std::string kernel;
    std::string function;
    std::string output = "job.toml";
    bool overwrite = false;
};

int run_init(const InitRequest& request) {
    write_new_job_file(request.output, starter_job(request.kernel, request.function, request.output),
                       request.overwrite);
    fmt::print("Wrote {}. Check its sizes and values, then run `tutti check` and `tutti tune` on it.\n",
               request.output);
    return exit_done;
}

Command::Action declare_init(Options& options) {
    const auto request = std::make_shared<InitRequest>();
    options.require("kernel", &request->kernel, fmt::format("A {} file", starter_extensions("or")));
    options.add("--function", &request->function, "The function to tune; by default, the first kernel");
    options.add("-o,--output", &request->output, "The job file to write; by default, job.toml");
    options.add("--overwrite", &request->overwrite, "Replace that file if it exists");
    return [request] { return run_init(*request); };
}

const Command init_command{"init", "Write a starter job from a kernel's signature",
                           "  tutti init blur.cu\n  tutti init filters.cl --function sharpen -o sharpen.toml",
                           declare_init};

}  // namespace
}  // namespace tutti::detail
