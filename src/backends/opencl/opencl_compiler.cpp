#include "backends/opencl/opencl_compiler.h"

#include <fmt/core.h>

#include <algorithm>

#include "backends/opencl/deferred_build.h"
#include "backends/opencl/opencl_api.h"
#include "backends/opencl/opencl_inspector.h"

namespace tutti::detail::opencl {
namespace {

/// An option may hold several, as "-DA=1 -DB=2" does.
std::vector<std::string> separate_options(const std::string& text) {
    std::vector<std::string> options;
    std::size_t start = 0;
    for (std::size_t at = text.find(" -"); at != std::string::npos; at = text.find(" -", at + 1)) {
        const std::string_view rest = std::string_view(text).substr(at + 2);
        if (rest.find_first_of("DUI") == 0 || rest.starts_with("cl-") || rest == "w" || rest == "Werror") {
            options.push_back(text.substr(start, at - start));
            start = at + 1;
        }
    }
    options.push_back(text.substr(start));
    return options;
}

struct BuildInput {
    std::string source;
    std::string options;
};

/// Macros go into the source. As options, a driver would cut them at spaces, and apply them to its own
/// headers.
BuildInput build_input(const Program& program) {
    BuildInput input;
    for (const std::string& given : program.options) {
        const bool is_quoted = given.find('"') != std::string::npos;
        for (std::string option : is_quoted ? std::vector{given} : separate_options(given)) {
            const std::size_t equals = option.find('=');
            if (!is_quoted && option.starts_with("-D")) {
                if (equals != std::string::npos) option[equals] = ' ';
                input.source +=
                    fmt::format("#define {}{}\n", option.substr(2), equals == std::string::npos ? " 1" : "");
            } else if (option.starts_with("-U")) {
                input.source += fmt::format("#undef {}\n", option.substr(2));
            } else {
                input.options += option + " ";
            }
        }
    }
    input.source += program.source;
    return input;
}

class OpenclCompiler final : public Compiler {
public:
    Binary compile(const Program& program) override {
        const BuildInput input = build_input(program);
        if (program.toolchain.ends_with(builds_on_device)) {
            if (is_probe(program))
                return {
                    .status = Status::compile_error, .message = "the device is exclusive", .reusable = false};
            return {.image = deferred_image(input.source, input.options), .entries = program.functions};
        }
        select(program.toolchain);
        BuiltProgram built;
        try {
            built = build_source(context_.get(), device_, input.source, input.options);
        } catch (const DeviceError& error) {
            if (error.status() != Status::compile_error) throw;
            return {Status::compile_error, error.what()};
        }

        const auto kernels = query<std::string>(clGetProgramInfo, built.get(), CL_PROGRAM_KERNEL_NAMES);
        for (const std::string& function : program.functions) {
            if ((";" + kernels + ";").find(fmt::format(";{};", function)) != std::string::npos) continue;
            return {Status::compile_error,
                    fmt::format("{} has no kernel '{}'; it has: {}", program.name, function, kernels)};
        }
        Binary binary{.entries = program.functions};
        if (is_probe(program)) {
            binary.image = describe_kernels(program, built.get(), device_, [&](const std::string& more) {
                try {
                    return build_source(context_.get(), device_, input.source + more, input.options);
                } catch (const DeviceError&) {
                    return BuiltProgram();
                }
            });
            return binary;
        }
        binary.image.resize(query<std::size_t>(clGetProgramInfo, built.get(), CL_PROGRAM_BINARY_SIZES));
        char* image = binary.image.data();
        check(clGetProgramInfo(built.get(), CL_PROGRAM_BINARIES, sizeof image, &image, nullptr),
              "reading a binary");
        return binary;
    }

private:
    void select(const std::string& toolchain) {
        if (context_ && toolchain == toolchain_) return;
        const std::vector<FoundDevice> devices = find_devices();
        const auto found = std::ranges::find_if(
            devices, [&](const FoundDevice& d) { return d.info.toolchain == toolchain; });
        if (found == devices.end()) throw InputError("no OpenCL device here can compile for " + toolchain);
        device_ = found->id;
        context_ = create_context(device_);
        toolchain_ = toolchain;
    }

    std::string toolchain_;
    cl_device_id device_ = nullptr;
    Context context_;
};

}  // namespace
}  // namespace tutti::detail::opencl

namespace tutti::detail {

std::unique_ptr<Compiler> make_opencl_compiler() { return std::make_unique<opencl::OpenclCompiler>(); }

}  // namespace tutti::detail
