#include "backends/hip/hiprtc_compiler.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "backends/compiler_options.h"
#include "backends/gpu/stand_in_headers.h"
#include "backends/hip/hiprtc_library.h"
#include "backends/outside_headers.h"
#include "core/error.h"
#include "program/includes.h"

namespace tutti::detail::hip {
namespace {

constexpr const char* assert_header = R"(#ifndef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition) ((condition) ? (void)0 : __builtin_trap())
#endif
#endif
)";

constexpr const char* limits_header = R"(#ifndef INT_MAX
#define CHAR_BIT 8
#define UCHAR_MAX 255
#define SHRT_MAX __SHRT_MAX__
#define SHRT_MIN (-SHRT_MAX - 1)
#define USHRT_MAX 65535
#define INT_MAX __INT_MAX__
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX (INT_MAX * 2U + 1U)
#define LONG_MAX __LONG_MAX__
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX (LONG_MAX * 2UL + 1UL)
#define LLONG_MAX __LONG_LONG_MAX__
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX (LLONG_MAX * 2ULL + 1ULL)
#endif
)";

// The types of 64 bits are those that hiprtc's built-in header gives them.
constexpr const char* integers_header = R"(#ifndef INT32_MAX
typedef signed char int8_t; typedef short int16_t; typedef int int32_t; typedef long long int64_t;
typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;
typedef unsigned long long uint64_t; typedef long intptr_t; typedef unsigned long uintptr_t;
#define INT32_MAX __INT32_MAX__
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX __UINT32_MAX__
#define INT64_MAX __LONG_LONG_MAX__
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX (INT64_MAX * 2ULL + 1ULL)
#endif
)";

constexpr const char* hip_runtime_header = R"(#include <cuda_runtime.h>
#ifndef hipThreadIdx_x
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#endif
)";

/// The built-in header has most of what HIP's and CUDA's own declare for kernels.
gpu::StandInHeaders hiprtc_headers() {
    constexpr const char* runtime = "#include <assert.h>\n#include <limits.h>\n#include <stdint.h>\n";
    return gpu::stand_in_headers({{"assert.h", assert_header},
                                  {"limits.h", limits_header},
                                  {"stdint.h", integers_header},
                                  {"hip/hip_runtime.h", hip_runtime_header},
                                  {"hip/hip_fp16.h", "\n"},
                                  {"hip/hip_bfloat16.h", "\n"},
                                  {"hip/hip_vector_types.h", "\n"},
                                  {"cuda.h", runtime},
                                  {"cuda_runtime.h", runtime},
                                  {"cuda_fp16.h", "\n"},
                                  {"device_launch_parameters.h", "\n"},
                                  {"vector_types.h", "\n"}});
}

struct HiprtcInput {
    std::string source;
    std::vector<std::string> options;
};

/// The built-in header is read after the options, and uses names such as B and T. So macros go into the
/// source, after its standard headers, unless they are meant for those.
HiprtcInput with_late_macros(const Program& program) {
    HiprtcInput input{program.source};
    std::string macros = "#ifndef NULL\n#define NULL 0\n#endif\n";
    for (const std::string& option : program.options) {
        const bool is_macro = option.starts_with("-D") || option.starts_with("-U");
        const std::size_t equals = std::min(option.find('='), option.size());
        const std::string name = is_macro ? option.substr(2, equals - 2) : "";
        if (!is_macro || pp::configures_standard_headers(name)) {
            input.options.push_back(option);
        } else if (option.starts_with("-U")) {
            macros += fmt::format("#undef {}\n", name);
        } else {
            macros += fmt::format("#define {} {}\n", name,
                                  equals == option.size() ? "1" : option.substr(equals + 1));
        }
    }
    input.source.insert(program.preamble_size, macros);
    for (const gpu::MathConstant& constant : gpu::missing_math_constants(program))
        input.options.push_back(fmt::format("-D{}={}", constant.name, constant.in_clang));
    return input;
}

/// Its messages name files in a temporary folder, which is another each time.
std::string without_temporary_folders(std::string log) {
    for (std::size_t at = log.find("/comgr-"); at != std::string::npos; at = log.find("/comgr-", at)) {
        const std::size_t start = log.find_last_of(" \n'", at) + 1;
        const std::size_t kind = log.find('/', at + 1);
        const std::size_t file = kind == std::string::npos ? kind : log.find('/', kind + 1);
        if (file == std::string::npos) break;
        log.erase(start, file + 1 - start);
        at = start;
    }
    return log;
}

/// One call of the compiler.
class HiprtcRun {
public:
    HiprtcRun(const Hiprtc& hiprtc, const std::string& source) : hiprtc_(hiprtc) {
        const gpu::StandInHeaders headers = hiprtc_headers();
        hiprtc.check(hiprtc.create(&handle_, source.c_str(), "program.hip",
                                   static_cast<int>(headers.names.size()), headers.texts.data(),
                                   headers.names.data()));
    }
    HiprtcRun(const HiprtcRun&) = delete;
    HiprtcRun& operator=(const HiprtcRun&) = delete;
    ~HiprtcRun() { hiprtc_.destroy(&handle_); }

    Binary compile(const std::vector<std::string>& functions, const std::vector<std::string>& options) {
        // A name that is added twice fails the compile.
        for (const std::string& function : std::set(functions.begin(), functions.end()))
            hiprtc_.check(hiprtc_.add_name(handle_, function.c_str()));
        std::vector<const char*> words(options.size());
        std::ranges::transform(options, words.begin(), &std::string::c_str);
        if (const Result result = hiprtc_.compile(handle_, static_cast<int>(words.size()), words.data()))
            return failure(result);
        Binary binary{.image = fetch(hiprtc_.code_size, hiprtc_.code)};
        if (binary.image.empty())
            return {Status::compile_error,
                    "hiprtc made no code object: the options must not ask for -fgpu-rdc"};
        for (const std::string& function : functions) {
            const char* symbol = nullptr;
            hiprtc_.check(hiprtc_.lowered_name(handle_, function.c_str(), &symbol));
            binary.entries.emplace_back(symbol);
        }
        return binary;
    }

private:
    std::string fetch(Result (*get_size)(void*, std::size_t*), Result (*get)(void*, char*)) const {
        std::size_t size = 0;
        hiprtc_.check(get_size(handle_, &size));
        std::string bytes(size, '\0');
        if (size > 0) hiprtc_.check(get(handle_, bytes.data()));
        return bytes;
    }

    Binary failure(Result result) const {
        std::string log = without_temporary_folders(fetch(hiprtc_.log_size, hiprtc_.log));
        log.erase(log.find_last_not_of(std::string_view("\0\n ", 3)) + 1);
        // Every failure has the same code. One of the machine's, such as a full disk, comes with no such
        // line.
        const bool will_recur =
            log.find("error: ") != std::string::npos && log.find("fatal error") == std::string::npos;
        if (log.find("/usr/include/") != std::string::npos ||
            log.find("identifier 'hip") != std::string::npos)
            log += "\nhiprtc takes no host code or host headers: put them under #ifndef __HIPCC_RTC__";
        return {.status = Status::compile_error,
                .message = log.empty() ? hiprtc_.error_meaning(result) : log,
                .reusable = will_recur};
    }

    const Hiprtc& hiprtc_;
    void* handle_ = nullptr;
};

class HiprtcCompiler final : public Compiler {
public:
    Binary compile(const Program& program) override {
        HiprtcInput input = with_late_macros(program);
        std::vector<std::string>& options = input.options;
        if (!has_option(program, {"--offload-arch", "--gpu-architecture"}))
            options.push_back("--offload-arch=" + program.architecture);
        for (const char* option : {"--offload-arch", "--gpu-architecture"}) {
            for (const std::string& target : option_values(options, option)) {
                if (std::string objection = hiprtc_.objection(target); !objection.empty())
                    return {
                        .status = Status::compile_error, .message = std::move(objection), .reusable = false};
            }
        }
        // As NVRTC's default, so that one source serves both.
        if (!has_option(program, {"-std", "--std"})) options.emplace_back("-std=c++17");
        // Otherwise each binary holds a hash of its temporary folder.
        options.emplace_back("-fuse-cuid=none");
        // After the stand-ins, which take the place of some of its headers.
        if (const std::string folder = hiprtc_.include_folder(); !folder.empty())
            options.insert(options.end(), {"-isystem", folder});
        return HiprtcRun(hiprtc_, input.source).compile(program.functions, options);
    }

private:
    Hiprtc hiprtc_;
};

}  // namespace

std::unique_ptr<Compiler> make_hiprtc_compiler() {
    try {
        return std::make_unique<HiprtcCompiler>();
    } catch (const std::runtime_error& error) {
        throw InputError(error.what());
    }
}

std::vector<CompilerIdentity> identify_hiprtc() {
    try {
        const Hiprtc hiprtc;
        const auto objection = [hiprtc](const DeviceModel& model) {
            return hiprtc.objection(model.architecture);
        };
        return {{hiprtc.name(), hiprtc.toolchain(), objection}};
    } catch (const std::runtime_error&) {
        return {};
    }
}

}  // namespace tutti::detail::hip
