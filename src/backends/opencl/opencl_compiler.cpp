#include "backends/opencl/opencl_compiler.h"

#include <fmt/core.h>

#include <algorithm>

#include "backends/opencl/opencl_api.h"
#include "backends/opencl/opencl_inspector.h"

namespace tutti::detail::opencl {
namespace {

class OpenclCompiler final : public Compiler {
public:
    Binary compile(const Program& program) override {
        select(program.toolchain);
        const BuiltProgram built = unbuilt(program.source);
        std::string options;
        for (const std::string& option : program.options) options += option + " ";

        const cl_int result = clBuildProgram(built.get(), 1, &device_, options.c_str(), nullptr, nullptr);
        if (result == CL_BUILD_PROGRAM_FAILURE || result == CL_INVALID_BUILD_OPTIONS ||
            result == CL_INVALID_BINARY) {
            const auto log =
                query<std::string>(clGetProgramBuildInfo, built.get(), device_, CL_PROGRAM_BUILD_LOG);
            return {Status::compile_error, log.empty() ? "the build failed with options: " + options : log};
        }
        check(result, "building a program");

        const auto kernels = query<std::string>(clGetProgramInfo, built.get(), CL_PROGRAM_KERNEL_NAMES);
        for (const std::string& function : program.functions) {
            if ((";" + kernels + ";").find(fmt::format(";{};", function)) != std::string::npos) continue;
            return {Status::compile_error,
                    fmt::format("{} has no kernel '{}'; it has: {}", program.name, function, kernels)};
        }
        Binary binary{.entries = program.functions};
        if (is_probe(program)) {
            binary.image = describe_kernels(program, built.get(), device_, [&](const std::string& more) {
                BuiltProgram longer = unbuilt(program.source + more);
                if (clBuildProgram(longer.get(), 1, &device_, options.c_str(), nullptr, nullptr) !=
                    CL_SUCCESS)
                    longer.reset();
                return longer;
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
    BuiltProgram unbuilt(const std::string& text) const {
        const char* source = text.c_str();
        return create<BuiltProgram>("creating a program", clCreateProgramWithSource, context_.get(), 1,
                                    &source, nullptr);
    }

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
