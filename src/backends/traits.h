#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/device_info.h"
#include "core/measurement.h"

// The half of a backend's descriptor that is plain data. It needs only `core`, so that `job` and all above it
// can ask; factories.h has the other half. No other folder tells backends or languages apart by name.

namespace tutti::detail {

/// A trait with no default: a descriptor that leaves it out does not compile.
template <class T>
class Stated {
public:
    Stated(T value) : value_(value) {}
    operator T() const { return value_; }

private:
    T value_;
};

/// How a source is read, and how tutti writes into it.
struct SourceSyntax {
    /// Its comments, quotes and conditionals follow C's rules, so tutti can tell what the compiler will see.
    bool is_c_like = true;
    std::string comment = "//";
    char double_exponent = 'e';  ///< With any other letter, a literal is a double only if it has an exponent.
    /// Declares the constant {0} with the value {1}. If empty, every parameter is a macro.
    std::string constant;
    std::string
        int_constant;  ///< Takes its place for a value that fits an int, if only this can size an array.
    bool unrolls_with_gcc_pragma = false;
    bool has_templates = false;
    /// The macros that name a platform. Any other that the source does not define may or may not be there.
    std::vector<std::string> defined_macros;
    std::vector<std::string> absent_macros;
};

/// What a kernel that is launched over a grid can be given.
struct KernelMemory {
    /// A launch has one amount of it: `shared_memory` plus the local arguments, which are then not passed.
    bool has_dynamic_shared_memory = false;
    /// A constant argument is copied to its symbol, and not passed.
    bool has_symbols = false;
    bool has_textures = false;
    /// A launch can be cooperative, have clusters, set the carve-out, and pass tensor maps.
    bool has_launch_attributes = false;
    bool pads_three_lanes = false;  ///< A vector of 3 takes the room of 4.
};

/// The words with which a kernel is restructured.
struct KernelSpelling {
    std::string inlined;    ///< Qualifies a function that a kernel calls.
    std::string thread_id;  ///< Along the axis with the number {0} and the letter {1}.
    std::string block_id;
    std::string barrier;
    /// Promises blocks of {1} x {2} x {3} threads, of which {0} are to fit a multiprocessor.
    std::string bounds;
    /// The most threads on a multiprocessor; 0 if `bounds` cannot ask for several blocks there.
    std::int64_t resident_threads = 0;
    std::vector<std::string> shared_qualifiers;
    bool shares_only_in_kernels = false;  ///< A function that a kernel calls cannot declare shared variables.
    /// Declarations that hide the built-in indices behind those in the variable `tutti`.
    std::string index_variables;
    /// Or the built-in functions of an `axis`, each with the expression that replaces it.
    std::vector<std::pair<std::string, std::string>> index_functions;
};

/// How T1 files treat a language.
struct T1Dialect {
    std::string name;
    bool global_size_counts_blocks = false;
    bool unroll_factors_are_constants = false;
};

/// When a device gets tutti's own kernels, support_kernels.cl.
enum class SupportUse : std::uint8_t {
    never,
    to_compare,
    to_compare_and_time,  ///< Its timer needs them, so they are always built.
};

/// One of a language's compilers, which a job may name.
struct CompilerTraits {
    std::string name;
    std::string title;                       ///< Starts DeviceInfo::compiler.
    std::vector<std::string> absent_macros;  ///< Those of SourceSyntax::defined_macros that it lacks.
    std::vector<std::string> limits;         ///< Parts of the errors with which it refuses valid code.
};

/// For kernels that are Python functions. They are compiled for their arguments, and their compiler decides
/// the block, the shared memory and the cluster. Source::compiler names the interpreter.
struct PythonKernels {
    /// Files by name. The first is the program, and takes a command: see PythonTools.
    std::vector<std::pair<std::string, std::string_view>> scripts;
    std::vector<std::string> launch_parameters;  ///< They reach the compiler, though no source names them.
    /// One integer for all those that give the same code.
    std::int64_t (*alike_integer)(std::int64_t value) = nullptr;
    std::string reads_arguments;  ///< With this word in a source, any value or size may change the code.
    std::string mend;             ///< What to do if the interpreter lacks the compiler.
};

struct LanguageTraits {
    Language language;
    std::string title;  ///< As in a sentence.
    /// Whether its functions are called on the CPU rather than launched over a grid.
    Stated<bool> is_host_code;
    /// The first release hashed this number in place of the name. A new language has none.
    std::optional<int> hashed_as;
    std::vector<std::string> extensions;  ///< The usual one first. Upper case matches too.
    /// Where a macro or a generator names what is included, files with these are taken along.
    std::vector<std::string> header_extensions;
    std::vector<std::string> included_source_extensions;  ///< These only if their whole name is mentioned.
    SourceSyntax syntax;
    KernelMemory memory;
    bool has_prelude = false;  ///< tutti_prelude.h has a branch for it.
    /// There is a compiler for each device, named in its DeviceInfo, and none without a device.
    bool compiles_through_driver = false;
    SupportUse support = SupportUse::never;
    std::optional<KernelSpelling> restructuring;
    std::optional<T1Dialect> t1;
    /// None if there is no choice. Otherwise the usual one, and one for what that cannot compile.
    std::vector<CompilerTraits> compilers;
    std::optional<PythonKernels> python;
};

/// Headers that come with a toolchain, whose name then settles their version.
struct ToolkitHeaders {
    std::vector<std::string> names;
    std::vector<std::string> folders;
    std::string landmark;  ///< A folder that has this header, or lies in one that does, is the toolkit's.
    std::vector<std::string> tested_macros;
    std::vector<std::string> tested_prefixes;
};

using Variables = std::vector<std::pair<std::string, std::string>>;

/// A tool that runs a program and checks its kernels.
struct Sanitizer {
    std::string program;
    std::string comes_with;
    std::vector<std::pair<std::string, Status>> checks;  ///< With the status that a finding gives.
    /// The words before the program under test. A finding must give that exit code.
    std::vector<std::string> (*command)(const std::string& check, int exit_code) = nullptr;
    std::string line_prefix;  ///< Of its report on standard output.
    std::string banner;
};

struct BackendTraits {
    Backend backend;
    std::string title;  ///< As in a sentence.
    /// The first is that of a file listed under the backend's name, unless it is the CPU's.
    std::vector<LanguageTraits> languages;
    /// Its one device is the rank's own processor, which also runs the others' host references and verifiers.
    bool is_cpu = false;
    bool probes_in_child = true;  ///< Drivers start threads and take over signals.
    /// The child stays alive, since the driver may shut a device down when its last user leaves.
    bool keeps_probe = false;
    bool has_platforms = false;  ///< DeviceModel::architecture names one, and --platform picks among them.
    std::string generic_architecture = "sm_90";
    NamedValues generic_attributes;  ///< Where generic_device() differs from other backends'.
    /// Makes the model one of that architecture, or returns false if the name is none of this backend's. Null
    /// if --arch means nothing to it.
    bool (*set_architecture)(DeviceModel& model, const std::string& architecture) = nullptr;
    std::string toolchain_match;  ///< What a rank needs to compile for another's device, if worth saying.
    std::string compiler_mend;    ///< What to do if there is no compiler for a device.
    std::string device_mend;      ///< What to do if a device that is listed cannot run a kernel.
    std::string caveat;           ///< What `tutti devices` says of it, whether or not it has a device.
    ToolkitHeaders headers;
    Variables (*device_environment)(const DeviceInfo& device) = nullptr;
    Variables compile_environment;
    std::vector<std::string> recorded_variables;  ///< Results keep their values, which choose the devices.
    std::optional<Sanitizer> sanitizer;
    std::vector<std::string>
        tool_variables;                     ///< One is set in a process that a profiler or sanitizer watches.
    std::vector<std::string> disassembler;  ///< The words before a binary's file that print its machine code.
};

const std::vector<BackendTraits>& all_backends();
/// Null if this build does not know it, as for recorded results.
const BackendTraits* find_backend(std::string_view name);
/// These throw InputError for a name that this build does not know.
const BackendTraits& traits_of(Backend backend);
const LanguageTraits& traits_of(Language language);

using LanguageTest = std::function<bool(const LanguageTraits&)>;
/// All of them, or those that pass.
std::vector<const LanguageTraits*> all_languages(const LanguageTest& test = nullptr);

Backend backend_of(Language language);
bool is_host_code(Language language);
Backend cpu_backend();
/// Stands for a whole program, which the CPU starts beside a device of any backend. No source is written in
/// it, so all_languages() lacks it.
Language application_language();

/// The limits of a current GPU, for commands that run without a device. By default the first backend's.
DeviceModel generic_device(Backend backend = all_backends().front().backend);

/// What to add to the environment of a process that drives this device.
Variables device_environment(const DeviceInfo& device);
/// The same for a compile process, which serves every language.
Variables compile_environment();
std::vector<std::string> recorded_variables();
/// Whether a profiler or sanitizer watches this process, so that its launches cannot be timed.
bool is_under_tool(Backend backend);

// Parts of messages.

/// "a, b or c", where the conjunction is "or".
std::string in_words(const std::vector<std::string>& words, std::string_view conjunction);
std::vector<std::string> backend_names();
/// "cuda, hip, opencl or host"
std::string backend_choices();
/// "CUDA or OpenCL": those that pass.
std::string backend_titles(const std::function<bool(const BackendTraits&)>& test);
std::string language_titles(const LanguageTest& test, std::string_view conjunction = "or");
/// What a rank needs to compile for another's devices: "CUDA needs the same NVRTC version there, and ...".
std::string toolchain_matches();

}  // namespace tutti::detail
