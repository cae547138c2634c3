#include "evaluation/workload_supply.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "backends/traits.h"
#include "core/hash.h"
#include "program/baseline.h"

namespace tutti::detail {
namespace {

bool names_a_parameter(const Job& job, const Expression& expression) {
    return std::ranges::any_of(names_in(expression), [&](const std::string& name) {
        return std::ranges::find(job.parameters, name, &Parameter::name) != job.parameters.end();
    });
}

std::string mebibytes(double bytes) { return fmt::format("{:.0f} MiB", bytes / (1 << 20)); }

}  // namespace

bool sizes_vary(const Job& job) {
    for (const Argument& argument : job.arguments) {
        for (const Expression& axis : argument.shape) {
            if (has_buffer(argument) && names_a_parameter(job, axis)) return true;
        }
    }
    return false;
}

WorkloadSupply::WorkloadSupply(DeviceContext& context, WorkloadCache cache)
    : context_(context), cache_(cache) {}

bool WorkloadSupply::has_host_reference() const {
    return context_.job().verify.reference && is_host_code(context_.language_of(Role::reference));
}

std::string WorkloadSupply::inputs_key(const Scope& scope) const {
    Hasher key;
    for (const Argument& argument : context_.job().arguments) {
        if (has_buffer(argument) && argument.access != Access::scratch)
            key.add(contents_key(context_.job(), argument, scope));
    }
    return key.digest();
}

std::string WorkloadSupply::scalars_key(const Scope& scope) const {
    Hasher key;
    for (const Argument& argument : context_.job().arguments) {
        if (!argument.is_scalar()) continue;
        if (std::ranges::any_of(argument.value, [&](const Expression& lane) {
                return names_a_parameter(context_.job(), lane);
            })) {
            key.add(scalar_bytes(argument, scope));
        }
    }
    return key.digest();
}

bool WorkloadSupply::renew_for_scalars(const Scope& scope) {
    const std::string scalars = scalars_key(scope);
    if (!has_host_reference() || scalars == Hasher().digest() || scalars == pinned_scalars_) return false;
    pinned_scalars_ = scalars;
    return true;
}

bool WorkloadSupply::check_fit(const Scope& scope) const {
    const DeviceModel& model = context_.info().model;
    const auto device_memory = static_cast<double>(model.attribute("memory"));
    const auto largest_buffer = static_cast<double>(model.attribute("max_buffer"));
    const auto host_memory = static_cast<double>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
    double total = 0;
    for (const Argument& argument : context_.job().arguments) {
        if (!has_buffer(argument)) continue;
        const auto bytes = static_cast<double>(byte_size(argument, shape_of(argument, scope)));
        if (bytes > largest_buffer) {
            throw OutOfMemory(fmt::format("'{}' has {}, and the largest buffer is {}", argument.name,
                                          mebibytes(bytes), mebibytes(largest_buffer)));
        }
        total += bytes;
    }
    if (total > device_memory)
        throw OutOfMemory(fmt::format("they need {} of its {}", mebibytes(total), mebibytes(device_memory)));
    constexpr double host_copies = 4;
    if (host_copies * total > host_memory) {
        throw OutOfMemory(fmt::format("the copies to verify them by need {} of the host's {}",
                                      mebibytes(host_copies * total), mebibytes(host_memory)));
    }
    // Each array is then there three times: in use, as filled, and as expected.
    return 3 * total < 0.8 * device_memory;
}

ArgumentBytes WorkloadSupply::compute_expected(const Request& request, const Scope& scope,
                                               const ArgumentBytes& initial) {
    const Job& job = context_.job();
    const CompiledConfiguration& source =
        request.expected_from.value();  // NOLINT(bugprone-unchecked-optional-access)
    const Role role = job.verify.reference ? Role::reference : Role::kernel;
    const Scope own_scope =
        has_host_reference() ? scope
                             : configuration_scope(request.constants, context_.info().model, source.values);
    const bool same_inputs = inputs_key(own_scope) == inputs_key(scope);
    const ArgumentBytes own_inputs = same_inputs ? ArgumentBytes() : initial_contents(job, own_scope);

    Device& device = context_.device_for(role);
    Workload workload(job, device, nullptr, same_inputs ? scope : own_scope,
                      same_inputs ? initial : own_inputs);
    workload.fit_scratch(own_scope);
    workload.restore_all();
    context_.begin(Step::Activity::computing_expected);
    const auto module = device.load(source.binary);
    device.prepare(workload.bind(code_of(job, role), context_.language_of(role), own_scope, *module), 1)
        ->run();
    // Reading back and checking may take far longer than the limit for one launch.
    context_.begin(Step::Activity::computing_expected, 100);
    workload.settle_swaps(code_of(job, role), own_scope);
    workload.check();
    ArgumentBytes outputs = workload.read_outputs();
    for (std::size_t k = 0; k < outputs.size(); ++k) {
        const Argument& argument = job.arguments[k];
        if (outputs[k].empty() || argument.expect.kind != Contents::Kind::none ||
            holds_a_result(argument.type, outputs[k]))
            continue;
        throw DeviceError(
            Status::wrong_result,
            fmt::format(
                "left no number in '{}'; if it also reads that buffer, give it access = \"read_write\"",
                argument.name));
    }
    context_.begin(Step::Activity::preparing);
    return outputs;
}

WorkloadData WorkloadSupply::make_data(const Request& request, const Scope& scope) {
    WorkloadData data;
    data.initial = initial_contents(context_.job(), scope);
    data.expected = stated_outputs(context_.job(), scope, data.initial);
    if (!request.expected_from) return data;
    ArgumentBytes outputs = compute_expected(request, scope, data.initial);
    for (std::size_t k = 0; k < outputs.size(); ++k) {
        if (data.expected[k].empty()) data.expected[k] = std::move(outputs[k]);
    }
    return data;
}

Workload WorkloadSupply::workload_for(const Request& request, const Scope& scope) {
    const Job& job = context_.job();
    const bool by_baseline =
        request.expected_from && verifies_against_baseline(job, context_.info().model.backend);
    const std::string key = Hasher()
                                .add(to_text(request.constants))
                                .add(inputs_key(scope))
                                .add(pinned_scalars_)
                                .add(by_baseline ? to_text(request.expected_from->values) : "")
                                .digest();
    try {
        const bool has_room = check_fit(scope);
        if (!current_ || key != key_) {
            current_.reset();
            std::optional<WorkloadData> data = cache_.find(key, job.arguments.size());
            if (!data) cache_.put(key, data.emplace(make_data(request, scope)));
            for (std::size_t k = 0; k < job.arguments.size(); ++k) {
                // The cache may hold another configuration's scratch.
                if (job.arguments[k].access == Access::scratch)
                    data->initial[k] = initial_contents(job, job.arguments[k], scope, data->initial);
            }
            const bool on_device = job.verify.on_device.value_or(context_.info().is_gpu && has_room);
            Workload workload(job, context_.device_for(Role::kernel),
                              on_device ? context_.comparer() : nullptr, scope, data->initial);
            workload.expect(std::move(data->expected));
            current_.emplace(workload);
            key_ = key;
        }
        current_->fit_scratch(scope);
        return *current_;
    } catch (const OutOfMemory& error) {
        const std::string cause =
            fmt::format("the buffers do not fit on {}: {}", context_.info().model.name, error.what());
        // Another configuration may have smaller arrays. If none can, the job is at fault.
        if (sizes_vary(job)) throw OutOfMemory(cause);
        fail_at({job.path}, cause);
    }
}

}  // namespace tutti::detail
