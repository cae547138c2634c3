#include "backends/opencl/deferred_build.h"

namespace tutti::detail::opencl {
namespace {

constexpr std::string_view deferred_mark = "tutti: source\n";

}  // namespace

std::string deferred_image(const std::string& source, const std::string& options) {
    return std::string(deferred_mark) + options + '\0' + source;
}

bool is_deferred(std::string_view image) { return image.starts_with(deferred_mark); }

BuiltProgram build_deferred(cl_context context, cl_device_id device, const std::string& image) {
    const char* options = image.c_str() + deferred_mark.size();
    const char* source = image.c_str() + image.find('\0') + 1;
    auto program =
        create<BuiltProgram>("creating a program", clCreateProgramWithSource, context, 1, &source, nullptr);
    const cl_int result = clBuildProgram(program.get(), 1, &device, options, nullptr, nullptr);
    if (result == CL_BUILD_PROGRAM_FAILURE || result == CL_INVALID_BUILD_OPTIONS ||
        result == CL_INVALID_BINARY) {
        throw DeviceError(Status::compile_error, query<std::string>(clGetProgramBuildInfo, program.get(),
                                                                    device, CL_PROGRAM_BUILD_LOG));
    }
    check(result, "building a program");
    return program;
}

}  // namespace tutti::detail::opencl
