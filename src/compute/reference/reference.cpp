#include "compute/reference/reference.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "compute/reference/host_program.h"

namespace tutti::detail::compute {
namespace {

/// In operations, which take a few nanoseconds each. They do not depend on the machine, so all ranks agree.
constexpr std::uint64_t output_budget = std::uint64_t{1} << 26;
constexpr std::uint64_t intermediate_budget = std::uint64_t{1} << 22;

class Sampler {
public:
    Sampler(HostProgram& program, HostArray& array) : program_(program), array_(array) {}

    Sample take(std::uint64_t budget) {
        take_corners();
        const std::uint64_t start = program_.operations;
        take_edges(start + budget / 4);
        take_runs(start + budget);
        return std::move(sample_);
    }

private:
    void take_run(std::int64_t first, std::int64_t count) {
        const std::size_t width = size_of(array_.type);
        const std::size_t end = sample_.bytes.size();
        sample_.runs.emplace_back(first * width, count * width);
        sample_.bytes.resize(end + count * width);
        for (std::int64_t k = 0; k < count; ++k)
            program_.store(array_, first + k, &sample_.bytes[end + k * width]);
    }

    void take_corners() {
        for (std::size_t corner = 0; corner < std::size_t{1} << array_.shape.size(); ++corner) {
            std::int64_t position = 0;
            for (std::size_t k = 0; k < array_.shape.size(); ++k)
                position = position * array_.shape[k] + ((corner >> k) % 2 == 0 ? 0 : array_.shape[k] - 1);
            take_run(position, 1);
        }
    }

    void take_edges(std::uint64_t limit) {
        const std::size_t axes = array_.shape.size();
        std::mt19937_64 random(1);
        const std::int64_t count = axes < 2 ? 0 : std::min<std::int64_t>(array_.size / 16, 4096);
        for (std::int64_t turn = 0; turn < count && program_.operations < limit; ++turn) {
            std::int64_t position = 0;
            for (std::size_t k = 0; k < axes; ++k) {
                const std::int64_t length = array_.shape[k];
                const std::int64_t edge = turn % 2 == 0 ? 0 : length - 1;
                position = position * length + (turn / 2 % axes == k ? edge : random() % length);
            }
            take_run(position, 1);
        }
    }

    /// In steps of the golden ratio, which spread evenly at any budget, and reach every run in the end.
    void take_runs(std::uint64_t limit) {
        constexpr std::int64_t length = 16;
        const std::int64_t runs = (array_.size + length - 1) / length;
        auto stride = static_cast<std::int64_t>(0.618034 * static_cast<double>(runs));
        while (std::gcd(stride, runs) != 1) ++stride;
        for (std::int64_t turn = 0; turn < runs && program_.operations < limit; ++turn) {
            const std::int64_t first = turn * stride % runs * length;
            take_run(first, std::min(length, array_.size - first));
        }
    }

    HostProgram& program_;
    HostArray& array_;
    Sample sample_;
};

}  // namespace

void Sample::write_into(std::string& array) const {
    std::size_t taken = 0;
    for (const auto& [offset, size] : runs) {
        array.replace(offset, size, bytes, taken, size);
        taken += size;
    }
}

std::vector<Sample> reference_samples(const Computation& computation, const Scope& problem,
                                      const std::vector<const void*>& contents) {
    const Formulas formulas = read_formulas(computation);
    check_sizes(computation, formulas, problem);
    HostProgram program(computation, formulas, problem, contents);
    std::vector<Sample> samples(computation.operands.size());
    // Intermediates too: one that is stored is computed even where no output needs it.
    for (const Formula& formula : formulas.list) {
        Sample sample = Sampler(program, program.array(formula.name))
                            .take(formula.is_argument ? output_budget : intermediate_budget);
        for (std::size_t k = 0; k < samples.size(); ++k) {
            if (computation.operands[k].name == formula.name) std::swap(samples[k], sample);
        }
    }
    return samples;
}

}  // namespace tutti::detail::compute
