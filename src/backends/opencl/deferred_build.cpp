#include "backends/opencl/deferred_build.h"

namespace tutti::detail::opencl {
namespace {

constexpr std::string_view deferred_mark = "tutti: source\n";

}  // namespace

std::string deferred_image(const std::string& source, const std::string& options) {
    return std::string(deferred_mark) + options + '\0' + source;
}

bool is_deferred(std::string_view image) { return image.starts_with(deferred_mark); }

BuiltProgram build_source(cl_context context, cl_device_id device, const std::string& source,
                          const std::string& options) {
    const char* text = source.c_str();
    auto program =
        create<BuiltProgram>("creating a program", clCreateProgramWithSource, context, 1, &text, nullptr);
    const cl_int result = clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr);
    if (result == CL_BUILD_PROGRAM_FAILURE || result == CL_INVALID_BUILD_OPTIONS ||
        result == CL_INVALID_BINARY) {
        const auto log =
            query<std::string>(clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG);
        throw DeviceError(Status::compile_error,
                          log.empty() ? "the build failed with options: " + options : log);
    }
    check(result, "building a program");
    return program;
}

BuiltProgram build_deferred(cl_context context, cl_device_id device, const std::string& image) {
    const std::size_t end_of_options = image.find('\0');
    return build_source(context, device, image.substr(end_of_options + 1),
                        image.substr(deferred_mark.size(), end_of_options - deferred_mark.size()));
}

}  // namespace tutti::detail::opencl
