#include "backends/cuda/nvrtc_compiler.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "backends/compiler_options.h"
#include "backends/cuda/nvrtc_library.h"
#include "backends/cuda/ptx.h"
#include "backends/gpu/stand_in_headers.h"
#include "core/files.h"
#include "core/hash.h"

namespace tutti::detail {
namespace {

gpu::StandInHeaders nvrtc_headers() {
    return gpu::stand_in_headers({{"assert.h", ""},
                                  {"limits.h", "#include <cuda/std/climits>\n"},
                                  {"stdint.h", "#include <cuda/std/cstdint>\n"}});
}

/// One call of the compiler.
class NvrtcRun {
public:
    NvrtcRun(const Nvrtc& nvrtc, const Program& program, const std::string& source)
        : nvrtc_(nvrtc), program_(program) {
        // In a folder that does not exist, so that no header is found beside it that the key does not cover.
        const std::string name = "<job>/" + std::filesystem::path(program.name).filename().string();
        const gpu::StandInHeaders headers = nvrtc_headers();
        nvrtc.check(nvrtc.CreateProgram(&handle, source.c_str(), name.c_str(),
                                        static_cast<int>(headers.names.size()), headers.texts.data(),
                                        headers.names.data()));
    }
    NvrtcRun(const NvrtcRun&) = delete;
    NvrtcRun& operator=(const NvrtcRun&) = delete;
    ~NvrtcRun() { nvrtc_.DestroyProgram(&handle); }

    Binary compile(const std::vector<std::string>& options) {
        for (const std::string& function : program_.functions)
            nvrtc_.check(nvrtc_.AddNameExpression(handle, function.c_str()));
        std::vector<const char*> words(options.size());
        std::ranges::transform(options, words.begin(), &std::string::c_str);
        const nvrtcResult result =
            nvrtc_.CompileProgram(handle, static_cast<int>(words.size()), words.data());
        return result == NVRTC_SUCCESS ? binary() : failure(result);
    }

    /// Once it has compiled.
    std::string ptx() const {
        std::string text = fetch(nvrtc_.GetPTXSize, nvrtc_.GetPTX);
        text.erase(text.find_last_not_of('\0') + 1);
        return text;
    }

    nvrtcProgram handle = nullptr;

private:
    template <class GetSize, class Get>
    std::string fetch(GetSize get_size, Get get) const {
        std::size_t size = 0;
        nvrtc_.check(get_size(handle, &size));
        std::string bytes(size, '\0');
        if (size > 0) nvrtc_.check(get(handle, bytes.data()));
        return bytes;
    }

    Binary binary() const {
        Binary binary{.image = fetch(nvrtc_.GetCUBINSize, nvrtc_.GetCUBIN)};
        if (binary.image.empty()) {
            return {Status::compile_error,
                    "NVRTC made no cubin: the options must not ask for a virtual architecture or for LTO"};
        }
        for (const std::string& function : program_.functions) {
            const char* symbol = nullptr;
            nvrtc_.check(nvrtc_.GetLoweredName(handle, function.c_str(), &symbol));
            binary.entries.emplace_back(symbol);
        }
        binary.cooperative_entries = cuda::grid_syncing_entries(ptx(), binary.entries);
        return binary;
    }

    Binary failure(nvrtcResult result) const {
        std::string log = fetch(nvrtc_.GetProgramLogSize, nvrtc_.GetProgramLog);
        log.erase(log.find_last_not_of(std::string_view("\0\n ", 3)) + 1);
        // These are fatal errors of the machine's, which NVRTC reports as it does the source's own.
        const bool is_catastrophe =
            log.find("atastrophic error:") != std::string::npos && log.find("#error") == std::string::npos;
        const bool will_recur = (result == NVRTC_ERROR_COMPILATION || result == NVRTC_ERROR_INVALID_OPTION) &&
                                !is_catastrophe && log.find("ptxas fatal") == std::string::npos;
        return {.status = Status::compile_error,
                .message = log.empty() ? nvrtc_.GetErrorString(result) : log,
                .reusable = will_recur};
    }

    const Nvrtc& nvrtc_;
    const Program& program_;
};

class NvrtcCompiler final : public Compiler {
public:
    NvrtcCompiler(const std::string& toolchain, PrecompiledHeaders headers) : nvrtc_(find_nvrtc(toolchain)) {
        if (headers == PrecompiledHeaders::on && nvrtc_.GetPCHCreateStatus != nullptr) folder_.emplace();
    }

    Binary compile(const Program& program) override {
        const std::vector<std::string> options = options_for(program);
        if (folder_) {
            if (std::optional<Binary> binary = compile_with_header(program, options))
                return std::move(*binary);
        }
        return NvrtcRun(nvrtc_, program, program.source).compile(options);
    }

    std::string assembly(const Program& program) override {
        NvrtcRun run(nvrtc_, program, program.source);
        const Binary binary = run.compile(options_for(program));
        if (binary.status != Status::ok) throw std::runtime_error(binary.message);
        return run.ptx();
    }

private:
    enum class HeaderState : std::uint8_t { wanted, ready, failed };

    std::vector<std::string> options_for(const Program& program) const {
        std::vector<std::string> options = program.options;
        for (const gpu::MathConstant& constant : gpu::missing_math_constants(program))
            options.push_back(fmt::format("-D{}={}", constant.name, constant.value));
        if (!has_option(program, {"-arch", "--gpu-architecture"}))
            options.push_back("-arch=" + program.architecture);
        for (const std::string& folder : nvrtc_.include_folders) options.push_back("-I" + folder);
        // Without this, the host functions that <cuda.h> declares are errors.
        if (program.source.find("#include <cuda.h>") != std::string::npos &&
            !has_option(program, {"-default-device", "--device-as-default"})) {
            options.emplace_back("-default-device");
        }
        if (std::pair(nvrtc_.major, nvrtc_.minor) < std::pair(12, 9)) return options;
        // Its own cache would start the driver in every compile process, and store every binary twice.
        if (!has_option(program, {"--no-cache", "-no-cache"})) options.emplace_back("--no-cache");
        // Otherwise the names of internal symbols differ from one compile to the next.
        if (!has_option(program, {"--frandom-seed", "-frandom-seed"}))
            options.emplace_back("--frandom-seed=1");
        return options;
    }

    /// NVRTC checks this too, and compiles in full if a precompiled header does not match.
    static std::string header_key(const Program& program, const std::vector<std::string>& options) {
        Hasher hasher;
        hasher.add(program.name).add(std::string_view(program.source).substr(0, program.preamble_size));
        for (const std::string& option : options) {
            if (option.find("-maxrregcount") == std::string::npos) hasher.add(option);
        }
        return hasher.digest();
    }

    /// NVRTC's built-in header is precompiled too, so even an empty preamble gains. Nothing means "compile
    /// plainly".
    std::optional<Binary> compile_with_header(const Program& program, std::vector<std::string> options) {
        const std::string key = header_key(program, options);
        const auto [entry, is_new] = headers_.try_emplace(key, HeaderState::wanted);
        HeaderState& state = entry->second;
        const bool creates = state == HeaderState::wanted;
        // Making one costs half a compile, so it waits for a second use unless it is the first with headers
        // in it.
        const bool is_promising = !is_new || (program.preamble_size > 0 && created_ == 0);
        constexpr unsigned most_headers = 8;
        if (state == HeaderState::failed || (creates && (!is_promising || created_ >= most_headers)))
            return std::nullopt;

        options.push_back(
            fmt::format("--{}-pch={}/{}.pch", creates ? "create" : "use", folder_->path(), key));
        options.insert(options.end(),
                       {"--pch-messages=false", "--diag-suppress=20283"});  // Of the #line after it.
        NvrtcRun run(nvrtc_, program,
                     std::string(program.source).insert(program.preamble_size, "#pragma nv_hdrstop\n"));
        Binary binary = run.compile(options);
        if (creates) {
            ++created_;
            state = nvrtc_.GetPCHCreateStatus(run.handle) == NVRTC_SUCCESS ? HeaderState::ready
                                                                           : HeaderState::failed;
            if (state == HeaderState::failed) grow_heap_for(run);
        }
        // A full disk, say, must not fail a program that needs no disk.
        return binary.reusable ? std::optional(std::move(binary)) : std::nullopt;
    }

    void grow_heap_for(const NvrtcRun& run) {
        std::size_t size = 0;
        std::size_t needed = 0;
        if (nvrtc_.GetPCHHeapSizeRequired(run.handle, &needed) != NVRTC_SUCCESS) return;
        nvrtc_.check(nvrtc_.GetPCHHeapSize(&size));
        if (needed <= size) return;
        nvrtc_.check(nvrtc_.SetPCHHeapSize(needed + needed / 4));
        // The heap has moved, and the headers hold its addresses.
        for (auto& header : headers_) header.second = HeaderState::wanted;
    }

    Nvrtc nvrtc_;
    std::optional<TemporaryFolder> folder_;
    std::map<std::string, HeaderState> headers_;
    unsigned created_ = 0;
};

}  // namespace

std::unique_ptr<Compiler> make_nvrtc_compiler(const std::string& toolchain, PrecompiledHeaders headers) {
    return std::make_unique<NvrtcCompiler>(toolchain, headers);
}

std::vector<CompilerIdentity> identify_nvrtcs() {
    std::vector<CompilerIdentity> identities;
    for (const Nvrtc& nvrtc : installed_nvrtcs()) {
        const auto objection = [nvrtc](const DeviceModel& model) { return nvrtc.objection(model); };
        identities.push_back({nvrtc.name(), nvrtc.toolchain(), objection});
    }
    return identities;
}

}  // namespace tutti::detail
