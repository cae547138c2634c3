#include "backends/cuda/triton_compiler.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "backends/cuda/nvrtc_compiler.h"
#include "backends/cuda/triton_image.h"
#include "backends/outside_headers.h"
#include "job/python_tools.h"

namespace tutti::detail {
namespace {

constexpr std::string_view before_nvrtc = "; ";

class TritonCompiler final : public Compiler {
public:
    Binary compile(const Program& program) override {
        if (!server_ || program.interpreter != interpreter_) start(program);
        Channel& channel = server_->channel();
        channel.send(program.source);
        const Channel::Reply error = channel.receive();
        const Channel::Reply installed_sources = channel.receive();
        Channel::Reply image = channel.receive();
        if (image.state != Channel::State::received) return failure_of_server();
        // MLIR raises only that a pass failed. It prints its diagnostics, and then the whole module.
        constexpr std::size_t most_printed = std::size_t{16} << 20;
        std::string printed = server_->take_output(most_printed);
        printed.resize(std::min({printed.find("\nmodule "), printed.find("\n#"), printed.size()}));
        Binary binary{.image = std::move(image.bytes), .entries = program.functions};
        if (!error.bytes.empty()) {
            binary = {.status = Status::compile_error,
                      .message = error.bytes + (printed.empty() ? "" : "\n") + printed,
                      .reusable = !tells_of_the_environment(error.bytes)};
        }
        add_inputs(binary, inputs_at(installed_sources.bytes));
        return binary;
    }

    std::vector<std::string> machine_code(const std::string& image) override {
        const cuda::TritonImage packed(image);
        std::vector<std::string> cubins;
        cubins.reserve(packed.kernels().size());
        for (const cuda::TritonImage::Kernel& kernel : packed.kernels()) cubins.push_back(kernel.cubin);
        return cubins;
    }

private:
    void start(const Program& program) {
        interpreter_ = program.interpreter;
        tools_ = std::make_unique<PythonTools>(program.language, interpreter_);
        server_ =
            std::make_unique<Child>(ChildSetup{.command = tools_->command({"serve"}), .share_group = true});
    }

    Binary failure_of_server() {
        const Child::Ending ending = server_->end(1);
        const std::string printed = server_->take_output();
        server_.reset();
        return {.status = Status::compile_error,
                .message = fmt::format("Triton's process {}:\n{}", ending.description, printed),
                .reusable = false};
    }

    /// Installing a package mends these, and changes no key.
    static bool tells_of_the_environment(const std::string& error) {
        return error.find("ModuleNotFoundError") != std::string::npos ||
               error.find("ImportError") != std::string::npos;
    }

    static std::vector<CompilerInput> inputs_at(const std::string& paths) {
        std::vector<CompilerInput> inputs;
        std::istringstream lines(paths);
        for (std::string line; std::getline(lines, line);) {
            const std::filesystem::path path = line;
            inputs.push_back({.names = {path.filename()}, .places = {path.parent_path()}});
        }
        return inputs;
    }

    std::string interpreter_;
    std::unique_ptr<PythonTools> tools_;
    std::unique_ptr<Child> server_;
};

}  // namespace

std::unique_ptr<Compiler> make_triton_compiler() { return std::make_unique<TritonCompiler>(); }

std::vector<CompilerIdentity> identify_triton(Language language, const std::string& interpreter) {
    const CommandResult answer = PythonTools(language, interpreter).run({"identify"});
    if (!answer.succeeded) return {};
    std::istringstream lines(answer.output);
    std::string name;
    std::string build;
    std::string refusal;
    for (std::string* line : {&name, &build, &refusal}) std::getline(lines, *line);
    std::vector<CompilerIdentity> identities = identify_nvrtcs();
    if (identities.empty())
        identities.push_back({.objection = [](const DeviceModel&) {
            return "NVRTC, which builds tutti's own kernels, was not found";
        }});
    for (CompilerIdentity& identity : identities) {
        identity.compiler = name;
        identity.toolchain = fmt::format("{} {}{}{}", name, build, before_nvrtc, identity.toolchain);
        if (!refusal.empty()) identity.objection = [refusal](const DeviceModel&) { return refusal; };
    }
    return identities;
}

std::string without_triton(const std::string& toolchain) {
    return toolchain.starts_with("Triton")
               ? toolchain.substr(toolchain.find(before_nvrtc) + before_nvrtc.size())
               : toolchain;
}

}  // namespace tutti::detail
