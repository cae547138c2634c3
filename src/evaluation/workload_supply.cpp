#include "evaluation/workload_supply.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "backends/traits.h"
#include "core/hash.h"
#include "job/document.h"

namespace tutti::detail {
namespace {

/// With another pitch, the same fill would put other values in each row. So the trial's own are copied.
ArgumentBytes inputs_like(const Job& job, const Scope& scope, const Scope& trial,
                          const ArgumentBytes& of_trial) {
    ArgumentBytes inputs = initial_contents(job, scope);
    const auto is_tuned = [&](const Expression& formula) { return names_a_parameter(job, formula); };
    for (std::size_t k = 0; k < inputs.size(); ++k) {
        const Argument& argument = job.arguments[k];
        if (inputs[k].empty() || of_trial[k].empty() || argument.access == Access::scratch ||
            std::ranges::any_of(expressions_in(argument.fill), is_tuned))
            continue;
        const ArrayForm from = form_of(job, argument, trial);
        const ArrayForm to = form_of(job, argument, scope);
        const bool has_same_rows = std::equal(from.shape.begin() + 1, from.shape.end(), to.shape.begin() + 1);
        if (!has_same_rows && agree_by_axes(from, to)) copy_common_items(from, of_trial[k], to, inputs[k]);
    }
    return inputs;
}

bool any_field_holds_a_result(const ArrayForm& form, std::string_view packed) {
    return std::ranges::any_of(form.type.fields, [&](const Field& field) {
        return holds_a_result(field.type, form.column(packed, field));
    });
}

/// An empty baseline would let every other configuration pass.
void require_a_comparison(const Job& job, const Workload& workload) {
    const Argument* unchecked = nullptr;
    for (std::size_t k = 0; k < job.arguments.size(); ++k) {
        if (!job.arguments[k].is_output()) continue;
        if (workload.array(k)->expectation() != nullptr) return;
        if (workload.array(k)->form().items() > 0) unchecked = &job.arguments[k];
    }
    if (unchecked == nullptr || job.verify.verifier) return;
    fail_at(unchecked->origin, fmt::format("no element of '{}' can be compared: the baseline's array, or the "
                                           "part that 'compare' states, is empty",
                                           unchecked->name));
}

/// Others come from the job's files again as quickly as from a copy.
bool has_computed_contents(const Argument& argument) {
    const auto is_computed = [](const Contents& contents) {
        return contents.kind != Contents::Kind::none && !contents.is_file();
    };
    return has_buffer(argument) && (is_computed(argument.fill) || is_computed(argument.expect));
}

std::string launch_key(const Code& code, const Scope& scope) {
    Hasher key;
    for (const Stage& stage : code.stages) {
        std::vector<Expression> expressions = stage.problem_size;
        expressions.insert(expressions.end(), stage.block.begin(), stage.block.end());
        expressions.insert(expressions.end(), stage.grid_div.begin(), stage.grid_div.end());
        for (const Expression& expression : expressions) key.add(to_text(evaluate(expression, scope)));
    }
    return key.digest();
}

std::string mebibytes(double bytes) { return fmt::format("{:.0f} MiB", bytes / (1 << 20)); }

}  // namespace

bool sizes_vary(const Job& job) {
    for (const Argument& argument : job.arguments) {
        if (has_buffer(argument) && type_follows_a_parameter(job, argument)) return true;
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
        // Scratch is replaced on its own, unless pointers to it would then dangle.
        if (has_buffer(argument) && (argument.access != Access::scratch || argument.is_pointed_at))
            key.add(contents_key(context_.job(), argument, scope));
    }
    return key.digest();
}

std::string WorkloadSupply::scalars_key(const Scope& scope) const {
    Hasher key;
    for (const Argument& argument : context_.job().arguments) {
        if (!argument.is_scalar()) continue;
        const auto is_tuned = [&](const Expression& lane) { return names_a_parameter(context_.job(), lane); };
        if (std::ranges::any_of(argument.value, is_tuned) ||
            std::ranges::any_of(expressions_in(argument.fill), is_tuned))
            key.add(scalar_bytes(context_.job(), argument, scope));
    }
    return key.digest();
}

bool WorkloadSupply::renew_for_scalars(const Scope& scope) {
    const std::string scalars = scalars_key(scope);
    if (!has_host_reference() || context_.job().verify.reference_follows_trial ||
        scalars == Hasher().digest() || scalars == pinned_scalars_)
        return false;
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
        const auto bytes = static_cast<double>(
            form_of(context_.job(), argument, scope, context_.language_of(Role::kernel)).bytes());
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

std::optional<WorkloadSupply::ExpectedSource> WorkloadSupply::expected_source(
    const Request& request, const CompiledConfiguration& trial, const Scope& scope) const {
    const Job& job = context_.job();
    if (trial.reference) {
        const Binary& binary = *trial.reference;
        if (binary.status != Status::ok)
            throw DeviceError(binary.status, "the reference does not compile:\n" + binary.message);
        Hasher key;
        key.add(binary.image).add(join(binary.entries, " ")).add(scalars_key(scope));
        return ExpectedSource{&binary, scope,
                              key.add(launch_key(code_of(job, Role::reference), scope)).digest()};
    }
    if (!request.expected_from) return std::nullopt;
    const CompiledConfiguration& source = *request.expected_from;
    if (has_host_reference())
        return ExpectedSource{&source.binary, with_first_types(job, scope), pinned_scalars_};
    return ExpectedSource{&source.binary,
                          configuration_scope(request.constants, context_.info().model, source.values),
                          to_text(source.values)};
}

ArgumentBytes WorkloadSupply::compute_expected(const ExpectedSource& source, const Scope& scope,
                                               const ArgumentBytes& initial, const Workload* ready,
                                               bool is_watched) {
    const auto begin = [&](Step::Activity activity, unsigned launches) {
        if (is_watched) context_.begin(activity, launches);
    };
    const Job& job = context_.job();
    const Role role = job.verify.reference ? Role::reference : Role::kernel;
    const Scope& own_scope = source.scope;
    const bool same_inputs = inputs_key(own_scope) == inputs_key(scope);
    const ArgumentBytes own_inputs =
        same_inputs ? ArgumentBytes() : inputs_like(job, own_scope, scope, initial);

    Device& device = context_.device_for(role);
    const Language language = context_.language_of(role);
    const bool can_share = ready != nullptr && same_inputs &&
                           language == context_.language_of(Role::kernel) &&
                           &device == &context_.device_for(Role::kernel);
    Workload workload = can_share ? *ready
                                  : Workload(job, device, language, nullptr, same_inputs ? scope : own_scope,
                                             same_inputs ? initial : own_inputs);
    workload.fit_scratch(own_scope);
    workload.restore_all();
    begin(Step::Activity::computing_expected, 1);
    const auto module = device.load(*source.binary);
    device.prepare(workload.bind(code_of(job, role), own_scope, *module), 1)->run();
    // Reading back and checking may take far longer than the limit for one launch.
    begin(Step::Activity::computing_expected, 100);
    workload.settle_swaps(code_of(job, role), own_scope);
    workload.check();
    ArgumentBytes outputs = workload.read_outputs();
    for (std::size_t k = 0; k < outputs.size(); ++k) {
        const Argument& argument = job.arguments[k];
        if (outputs[k].empty() || argument.expect.kind != Contents::Kind::none ||
            any_field_holds_a_result(workload.array(k)->form(), outputs[k]))
            continue;
        throw DeviceError(
            Status::wrong_result,
            fmt::format(
                "left no number in '{}'; if it also reads that buffer, give it access = \"read_write\"",
                argument.name));
    }
    begin(Step::Activity::preparing, 1);
    return outputs;
}

std::string WorkloadSupply::problem_key(const Request& request, const Scope& scope) const {
    return Hasher().add(to_text(request.constants)).add(inputs_key(scope)).digest();
}

Workload WorkloadSupply::upload(const Scope& scope, const ArgumentBytes& initial) {
    const Job& job = context_.job();
    const bool on_device = job.verify.on_device.value_or(context_.info().is_gpu && check_fit(scope));
    return {job,
            context_.device_for(Role::kernel),
            context_.language_of(Role::kernel),
            on_device ? context_.comparer() : nullptr,
            scope,
            initial};
}

void WorkloadSupply::prepare(const Request& request, const Scope& scope) {
    if (current_ || prepared_.initial) return;
    check_fit(scope);
    prepared_.key = problem_key(request, scope);
    prepared_.initial = std::make_shared<const ArgumentBytes>(initial_contents(context_.job(), scope));
    const auto source = has_host_reference() ? expected_source(request, {}, scope) : std::nullopt;
    if (source && backend_of(context_.language_of(Role::reference)) == cpu_backend()) {
        prepared_.reference_key = source->key;
        prepared_.reference = std::async(
            std::launch::async,
            [this, binary = *source->binary, own_scope = source->scope, scope, initial = prepared_.initial] {
                return compute_expected({&binary, own_scope}, scope, *initial, nullptr, /*is_watched=*/false);
            });
    }
    prepared_.workload.emplace(upload(scope, *prepared_.initial));
}

bool WorkloadSupply::awaits_reference() const {
    return prepared_.reference.valid() &&
           prepared_.reference.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

Workload WorkloadSupply::preview_workload(const Request& request, const Scope& scope) {
    if (!prepared_.workload || prepared_.key != problem_key(request, scope))
        throw DeviceError(Status::launch_error, "its arrays are not the ones that were prepared");
    has_previewed_ = true;
    prepared_.workload->fit_scratch(scope);
    return *prepared_.workload;
}

ArgumentBytes WorkloadSupply::expected_outputs(const std::optional<ExpectedSource>& source,
                                               const Scope& scope, Inputs& inputs) {
    const Job& job = context_.job();
    ArgumentBytes expected = stated_outputs(job, scope, *inputs.initial);
    if (!source) return expected;
    // First, so that a bad index is an error and not a crash. The baseline gives what a sample leaves out.
    const std::vector<compute::Sample> samples = formula_samples(job, scope, *inputs.initial);
    ArgumentBytes outputs;
    if (inputs.reference.valid() && inputs.reference_key == source->key) {
        // What it throws is the reference's fault.
        context_.begin(Step::Activity::computing_expected);
        outputs = inputs.reference.get();
        context_.begin(Step::Activity::preparing);
    } else {
        outputs = compute_expected(*source, scope, *inputs.initial,
                                   inputs.workload ? &*inputs.workload : nullptr, /*is_watched=*/true);
    }
    for (std::size_t k = 0; k < samples.size(); ++k) samples[k].write_into(outputs[k]);
    for (std::size_t k = 0; k < outputs.size(); ++k) {
        if (job.arguments[k].expect.kind == Contents::Kind::none) expected[k] = std::move(outputs[k]);
    }
    return expected;
}

void WorkloadSupply::keep_for_restarts(const std::string& key, std::shared_ptr<const ArgumentBytes> initial,
                                       const ArgumentBytes& expected) {
    std::size_t bytes = 0;
    for (const std::string& array : *initial) bytes += array.size();
    // A large copy is made beside the first launches, unless these run on the same cores.
    constexpr std::size_t large = std::size_t{32} << 20;
    if (bytes < large || !context_.info().is_gpu) return cache_.put(key, *initial, expected);
    caching_ = std::async(std::launch::async,
                          [cache = cache_, key, initial = std::move(initial), expected = expected]() mutable {
                              cache.put(key, *initial, expected);
                              // The future would keep them.
                              initial.reset();
                              expected.clear();
                          });
}

Workload WorkloadSupply::make_workload(const Request& request, const std::optional<ExpectedSource>& source,
                                       const Scope& scope, const std::string& key) {
    const Job& job = context_.job();
    if (prepared_.reference.valid()) {
        context_.begin(Step::Activity::computing_expected);
        prepared_.reference.wait();
        context_.begin(Step::Activity::preparing);
    }
    Inputs inputs = std::move(prepared_);
    prepared_.workload.reset();
    // A launch that nobody checked may have written anywhere.
    if (std::exchange(has_previewed_, false)) inputs.workload.reset();
    if (inputs.key != problem_key(request, scope)) {
        inputs.workload.reset();
        inputs.initial.reset();
        inputs.reference = {};
    }

    if (caching_.valid()) caching_.get();
    std::optional<WorkloadData> kept = cache_.find(key, job.arguments.size());
    if (!inputs.initial) {
        ArgumentBytes initial = kept ? std::move(kept->initial) : initial_contents(job, scope);
        for (std::size_t k = 0; kept && k < job.arguments.size(); ++k) {
            // The cache may hold another configuration's scratch.
            if (job.arguments[k].access == Access::scratch)
                initial[k] = initial_contents(job, job.arguments[k], scope, initial);
        }
        inputs.initial = std::make_shared<const ArgumentBytes>(std::move(initial));
    }
    // The device may have no room for a baseline's arrays of another size beside these.
    if (source && inputs_key(source->scope) != inputs_key(scope)) {
        inputs.workload.reset();
    } else if (!inputs.workload && !job.verify.reference) {
        inputs.workload.emplace(upload(scope, *inputs.initial));
    }
    ArgumentBytes expected = kept ? std::move(kept->expected) : expected_outputs(source, scope, inputs);
    if (!kept && (source || std::ranges::any_of(job.arguments, has_computed_contents)))
        keep_for_restarts(key, inputs.initial, expected);

    Workload workload = inputs.workload ? *inputs.workload : upload(scope, *inputs.initial);
    for (std::size_t k = 0; k < job.arguments.size(); ++k) {
        const Argument& argument = job.arguments[k];
        if (expected[k].empty()) continue;
        const bool is_computed = source && argument.expect.kind == Contents::Kind::none;
        workload.expect(
            k, {form_of(job, argument, is_computed ? source->scope : scope), std::move(expected[k])});
    }
    if (source) require_a_comparison(job, workload);
    return workload;
}

Workload WorkloadSupply::workload_for(const Request& request, const CompiledConfiguration& trial,
                                      const Scope& scope) {
    if (request.mode == Request::Mode::preview) return preview_workload(request, scope);
    const Job& job = context_.job();
    const std::optional<ExpectedSource> source = expected_source(request, trial, scope);
    const std::string key = Hasher().add(problem_key(request, scope)).add(source ? source->key : "").digest();
    try {
        check_fit(scope);
        if (!current_ || key != key_) {
            current_.reset();
            current_.emplace(make_workload(request, source, scope, key));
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
