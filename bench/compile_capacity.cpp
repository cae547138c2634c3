// What the cores can compile: a job's programs on N processes, with no device and no cache.

#include <fmt/core.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <latch>
#include <map>
#include <mutex>

#include "backends/compiler.h"
#include "backends/device.h"
#include "backends/traits.h"
#include "core/process.h"
#include "job/problem.h"
#include "program/prepare.h"
#include "worker/compiling/compile_pool.h"

namespace tutti::detail {
namespace {

constexpr const char* usage =
    "usage: bench_compile_capacity JOB [--max-evaluations N] [--seed N] [--processes N] [--backend B] "
    "[--arch sm_90]\n"
    "Without --max-evaluations it compiles the whole space, and with it the sample that random_sample "
    "draws.\n"
    "--processes 0 only counts the programs.";

class Flags {
public:
    explicit Flags(const std::vector<std::string>& words) {
        if (words.size() % 2 != 0) throw InputError(usage);
        for (std::size_t k = 0; k < words.size(); k += 2) values_[words[k]] = words[k + 1];
    }
    std::string text(const std::string& name, const std::string& fallback) {
        const auto entry = values_.extract(name);
        return entry.empty() ? fallback : entry.mapped();
    }
    std::uint64_t count(const std::string& name, std::uint64_t fallback) {
        const std::string digits = text(name, std::to_string(fallback));
        const char* last = digits.data() + digits.size();
        const auto [end, error] = std::from_chars(digits.data(), last, fallback);
        if (error != std::errc() || end != last) throw InputError(usage);
        return fallback;
    }
    void refuse_others() const {
        if (!values_.empty()) throw InputError(usage);
    }

private:
    std::map<std::string, std::string> values_;
};

unsigned usable_cores() {
    cpu_set_t cores;
    if (::sched_getaffinity(0, sizeof cores, &cores) != 0) fail_with_errno("cannot count the cores");
    return CPU_COUNT(&cores);
}

DeviceInfo target_of(const Job& job, Flags& flags) {
    const Backend backend(
        flags.text("--backend", std::string(name_of(backend_of(job.kernel.sources[0].language)))));
    if (find_backend(name_of(backend)) == nullptr) throw InputError(usage);
    const Language language = source_of(job, Role::kernel, backend).language;
    if (traits_of(language).compiles_through_driver) return list_devices(backend).at(0);
    const std::optional<CompilerIdentity> compiler = identify_compiler(language);
    if (!compiler) throw InputError("this machine lacks the compiler");
    DeviceInfo target{.model = generic_device(backend), .toolchain = compiler->toolchain};
    target.model.architecture = flags.text("--arch", "sm_90");
    return target;
}

/// A stated baseline counts towards the budget, as it does in `tune`.
std::vector<Index> sample_of(const Job& job, const Space& space, Index count, std::uint64_t seed) {
    const std::optional<Point> point = find_point(job.parameters, job.baseline);
    const Index baseline = (point ? space.find(*point) : std::nullopt).value_or(0);
    std::vector<Index> sample{baseline};
    Shuffle order(space.size(), seed);
    while (sample.size() < std::min(count, space.size())) {
        if (const Index index = order.next().value_or(baseline); index != baseline) sample.push_back(index);
    }
    return sample;
}

double processor_seconds_of_children() {
    rusage used{};
    if (::getrusage(RUSAGE_CHILDREN, &used) != 0) fail_with_errno("getrusage");
    return used.ru_utime.tv_sec + used.ru_stime.tv_sec +
           (used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1e-6;
}

void compile_all(const std::map<std::string, Program>& programs, const std::vector<std::string>& order,
                 unsigned processes, double timeout) {
    std::mutex mutex;
    std::latch unfinished(static_cast<std::ptrdiff_t>(order.size()));
    double compile_seconds = 0;
    std::size_t failures = 0;
    const double started = steady_seconds();
    BinaryCache cache;
    auto pool = std::make_unique<CompilePool>(processes, timeout, cache);
    for (const std::string& key : order) {
        pool->submit(programs.at(key), false, [&](const Binary& binary) {
            const std::lock_guard lock(mutex);
            compile_seconds += binary.compile_ms / 1e3;
            if (binary.status != Status::ok && failures++ == 0) fmt::print(stderr, "{}\n", binary.message);
            unfinished.count_down();
        });
    }
    unfinished.wait();
    const double seconds = steady_seconds() - started;
    pool.reset();
    fmt::print(
        "processes: {}\nfailures: {}\nseconds: {:.3f}\ncompile_seconds: {:.3f}\ncpu_seconds: "
        "{:.3f}\nprograms_per_second: {:.3f}\n",
        processes, failures, seconds, compile_seconds, processor_seconds_of_children(),
        order.size() / seconds);
}

int measure_capacity(const std::vector<std::string>& words) {
    if (words.empty() || words[0].starts_with('-')) throw InputError(usage);
    if (words[0] == "internal-compile") return serve_compiles();
    if (::setenv("TUTTI_CACHE_MB", "0", 1) != 0) fail_with_errno("setenv");
    const Job job = prepare_job(words[0]);
    Flags flags({words.begin() + 1, words.end()});
    const DeviceInfo target = target_of(job, flags);
    const NamedValues constants = problems_of(job).front();
    const Space space = space_of(job, constants, target.model, LaunchLimits::apply);
    if (space.size() == 0) throw InputError("the space is empty");
    const std::vector<Index> sample = sample_of(job, space, flags.count("--max-evaluations", space.size()),
                                                flags.count("--seed", job.search.seed));
    const auto processes = static_cast<unsigned>(flags.count("--processes", usable_cores()));
    flags.refuse_others();

    const ProgramMaker maker(job);
    std::map<std::string, Program> programs;
    std::vector<std::string> order;
    const double started = steady_seconds();
    for (const Index index : sample) {
        const Program program =
            maker.make(Role::kernel, constants, values_at(job.parameters, space.point(index)), target.model,
                       target.toolchain);
        if (programs.try_emplace(program.key, program).second) order.push_back(program.key);
    }
    fmt::print("configurations: {}\nprograms: {}\nmicroseconds_per_key: {:.0f}\n", sample.size(),
               programs.size(), (steady_seconds() - started) * 1e6 / sample.size());
    if (processes > 0) compile_all(programs, order, processes, job.measure.compile_timeout);
    return EXIT_SUCCESS;
}

}  // namespace
}  // namespace tutti::detail

int main(int argc, char** argv) {
    try {
        return tutti::detail::measure_capacity({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        return EXIT_FAILURE;
    }
}
