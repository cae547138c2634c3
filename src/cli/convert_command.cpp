#include <cstdio>
#include <memory>

#include "cli/command.h"
#include "cli/new_job_file.h"
#include "job/load.h"

namespace tutti::detail {
namespace {

struct ConvertRequest {
    std::string input;
    std::string output;
    bool overwrite = false;
};

int run_convert(const ConvertRequest& request) {
    if (request.overwrite && request.output.empty()) throw InputError("--overwrite needs -o");
    const std::string text = convert_to_toml(request.input, request.output);
    if (request.output.empty()) {
        std::fputs(text.c_str(), stdout);
    } else {
        write_new_job_file(request.output, text, request.overwrite);
    }
    return exit_done;
}

Command::Action declare_convert(Options& options) {
    const auto request = std::make_shared<ConvertRequest>();
    options.require("file", &request->input, "A T1 JSON file");
    options.add("-o,--output", &request->output, "The job file to write; by default, standard output");
    options.add("--overwrite", &request->overwrite, "Replace that file if it exists");
    return [request] { return run_convert(*request); };
}

const Command convert_command{"convert", "Turn a T1 JSON file into a TOML job",
                              "  tutti convert gemm.json -o job.toml\n  tutti convert gemm.json | less",
                              declare_convert};

}  // namespace
}  // namespace tutti::detail
