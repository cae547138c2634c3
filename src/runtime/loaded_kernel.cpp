#include "runtime/loaded_kernel.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "evaluation/contents.h"
#include "evaluation/launch_plan.h"

namespace tutti::detail {
namespace {

using Use = ArgumentSlot::Use;

/// Stands for an array of the application's while launches are planned.
class FutureBuffer final : public Buffer {
public:
    void write(std::string_view /*bytes*/) override {}
    void read(std::span<char> /*bytes*/) override {}
    void copy_from(Buffer& /*source*/) override {}
    std::uint64_t address() const override { return 0; }
};

ArgumentSlot slot_for(const Job& job, const Argument& argument, const Scope& scope, Language language) {
    ArgumentSlot slot{.name = argument.name, .form = form_of(job, argument, scope, language)};
    const ItemType& type = slot.form.type;
    slot.bytes = slot.form.bytes();
    slot.is_texture = argument.memory == Memory::texture;
    if (!type.is_struct() && !type.has_pointers() && !type.fields.front().is_complex &&
        !argument.is_reinterpreted)
        slot.number_type = name_of(type.fields.front().type);
    return slot;
}

void use_as_scalar(ArgumentSlot& slot, const Argument& argument, const std::string& bytes) {
    const auto has_names = [](const Expression& lane) { return !names_in(lane).empty(); };
    slot.is_required = slot.form.type.has_pointers();
    slot.use =
        !slot.is_required && std::ranges::any_of(argument.value, has_names) ? Use::computed : Use::scalar;
    slot.scalar = slot.job_scalar = bytes;
}

/// Whether it can be filled without the job's data files and other arrays.
bool can_fill(const Job& job, const Argument& argument) {
    for (const Expression& formula : expressions_in(argument.fill)) {
        for (const std::string& name : names_in(formula)) {
            const auto is_named = [&](const Argument& other) {
                return !other.is_scalar() && names_argument(name, other);
            };
            if (std::ranges::any_of(job.arguments, is_named)) return false;
        }
    }
    return !argument.fill.is_file();
}

}  // namespace

LoadedKernel::LoadedKernel(const Bundle& bundle, Backend backend, void* queue, const NamedValues& constants)
    : guest_(open_guest(backend, queue)) {
    const DeviceModel& device = guest_->device().model;
    const Chosen chosen = choose(bundle, device, constants);
    program_ = load_program(*guest_, bundle, *chosen.choice);
    describe(bundle, chosen);
    plan(bundle.job, configuration_scope(chosen.constants, device, chosen.choice->configuration));
    plan_copies_back(bundle.job);
    needs_order_ =
        launches_.size() + copies_back_.size() > 1 || std::ranges::any_of(slots_, &ArgumentSlot::is_scratch);
    scratch_for(queue);
}

void LoadedKernel::describe(const Bundle& bundle, const Chosen& chosen) {
    constexpr std::array kinds{"the winner on this device and problem", "the winner of this problem on {}",
                               "the winner of the nearest problem on {}",
                               "the portable choice, since this device was not tuned",
                               "the winner on {}, since this device was not tuned"};
    const BundledChoice& choice = *chosen.choice;
    const DeviceInfo& device = guest_->device();
    configuration_ = to_text(choice.configuration);
    description_ = fmt::format(
        "{} on {}: {} is {}; {}", bundle.name, device.model.name, configuration_,
        fmt::format(fmt::runtime(kinds.at(static_cast<int>(chosen.match))), bundle.models[choice.model].name),
        program_.account);
    choice_ = {static_cast<tutti_match>(chosen.match),
               program_.origin,
               choice.time_ms,
               static_cast<int>(device.ordinal),
               configuration_.c_str(),
               description_.c_str(),
               program_.source.c_str()};
}

void LoadedKernel::plan(const Job& job, const Scope& scope) {
    const Language language = program_.language;
    std::vector<FutureBuffer> arrays(job.arguments.size());
    std::vector<Buffer*> buffers;
    for (const Argument& argument : job.arguments) {
        buffers.push_back(&arrays[slots_.size()]);
        slots_.push_back(slot_for(job, argument, scope, language));
    }
    Module unused;
    for (Launch& launch : plan_launches(job, job.kernel, language, scope, unused, buffers)) {
        guest_->add_launch(launch);
        PlannedLaunch& planned = launches_.emplace_back(PlannedLaunch{std::move(launch)});
        for (LaunchArgument& passed : planned.launch.arguments) {
            void* value = nullptr;
            if (passed.kind == LaunchArgument::Kind::buffer) {
                // After a swap, this is not the array that the argument names.
                ArgumentSlot& slot = slots_[static_cast<FutureBuffer*>(passed.buffer) - arrays.data()];
                slot.use = Use::array;
                value = &slot.array;
            } else if (passed.kind == LaunchArgument::Kind::scalar) {
                const std::size_t position = position_of(passed.name.c_str());
                ArgumentSlot& slot = slots_[position];
                if (slot.use == Use::none) use_as_scalar(slot, job.arguments[position], passed.bytes);
                if (passed.bytes != slot.job_scalar && slot.is_required)
                    throw InputError(fmt::format(
                        "'{}' holds pointers and follows `step`, so it cannot be given", slot.name));
                if (passed.bytes != slot.job_scalar) slot.use = Use::computed;
                value = slot.use == Use::computed ? passed.bytes.data() : slot.scalar.data();
            }
            planned.values.push_back(value);
        }
    }
    for (std::size_t position = 0; position < job.arguments.size(); ++position)
        prepare_array(job, position, scope);
}

void LoadedKernel::prepare_array(const Job& job, std::size_t position, const Scope& scope) {
    const Argument& argument = job.arguments[position];
    ArgumentSlot& slot = slots_[position];
    if (!argument.symbol.empty() && traits_of(program_.language).memory.has_symbols) {
        slot.use = Use::array;
        slot.symbol = guest_->symbol(argument.symbol, slot.bytes);
    }
    if (slot.use != Use::array) return;
    slot.is_scratch = argument.access == Access::scratch && !argument.is_pointed_at &&
                      !slot.form.type.has_pointers() && can_fill(job, argument);
    slot.is_required = !slot.is_scratch;
    if (!slot.is_scratch) return;
    const std::string packed = initial_contents(job, argument, scope, ArgumentBytes(slots_.size()));
    if (packed.empty()) return;
    std::string contents(slot.bytes, '\0');
    unpack(slot.form, packed, {}, contents);
    slot.initial = guest_->allocate(slot.bytes, contents);
}

/// After an odd number of swaps, an output lies in the other array.
void LoadedKernel::plan_copies_back(const Job& job) {
    std::vector<std::size_t> holder(job.arguments.size());
    std::iota(holder.begin(), holder.end(), 0);
    for (const PlannedLaunch& planned : launches_) {
        const std::vector<std::uint32_t>& pair = job.kernel.stages[planned.launch.entry].swap;
        if (pair.size() == 2) std::swap(holder[pair[0]], holder[pair[1]]);
    }
    for (std::size_t k = 0; k < holder.size(); ++k) {
        if (holder[k] == k || !job.arguments[k].is_output() || slots_[k].bytes == 0) continue;
        std::size_t from = holder[k];
        if (job.arguments[from].is_output()) {
            // It is about to be overwritten in its turn.
            copies_back_.insert(copies_back_.begin(), {slots_.size(), from});
            from = slots_.size();
            slots_.push_back({.bytes = slots_[k].bytes, .is_scratch = true});
        }
        copies_back_.push_back({k, from});
    }
}

std::size_t LoadedKernel::position_of(const char* name) const {
    if (name == nullptr || *name == '\0') throw InputError("an argument has no name");
    const std::string_view wanted = name;
    std::size_t position = 0;
    for (const ArgumentSlot& slot : slots_) {
        if (slot.name == wanted) return position;
        ++position;
    }
    std::vector<std::string> names;
    for (const ArgumentSlot& slot : slots_) {
        if (slot.use != Use::none) names.push_back(slot.name);
    }
    throw InputError(fmt::format("unknown argument '{}'{}", wanted, suggest(wanted, names)));
}

/// Launches on different queues may overlap, so they share none.
const std::vector<Guest::Handle>& LoadedKernel::scratch_for(void* queue) {
    const std::thread::id thread =
        guest_->is_per_thread(queue) ? std::this_thread::get_id() : std::thread::id();
    std::vector<Guest::Handle>& arrays = scratch_[{queue, thread}];
    while (arrays.size() < slots_.size()) {
        const ArgumentSlot& slot = slots_[arrays.size()];
        arrays.push_back(slot.is_scratch && slot.bytes > 0 ? guest_->allocate(slot.bytes, {}) : 0);
    }
    return arrays;
}

/// Nothing is queued until all arguments are known to be right.
void LoadedKernel::take(void* queue, std::span<const tutti_value> arguments) {
    for (ArgumentSlot& slot : slots_) slot.is_given = false;
    for (const tutti_value& value : arguments) slots_[position_of(value.name)].take(value, *guest_);
    for (std::size_t k = 0; k < slots_.size(); ++k) {
        ArgumentSlot& slot = slots_[k];
        if (slot.is_given) continue;
        if (slot.is_required) throw InputError(fmt::format("'{}' is missing", slot.name));
        if (slot.is_scratch) slot.array = scratch_for(queue)[k];
        std::ranges::copy(slot.job_scalar, slot.scalar.begin());
    }
}

void LoadedKernel::launch(void* queue, std::span<const tutti_value> arguments) {
    const std::lock_guard lock(mutex_);
    take(queue, arguments);
    const auto keep_order = [&] {
        if (needs_order_) guest_->keep_order(queue);
    };
    for (const ArgumentSlot& slot : slots_) {
        if (slot.symbol != 0 && slot.bytes > 0) guest_->copy(queue, slot.symbol, slot.array, slot.bytes);
        if (slot.initial == 0) continue;
        guest_->copy(queue, slot.array, slot.initial, slot.bytes);
        keep_order();
    }
    for (std::size_t k = 0; k < launches_.size(); ++k) {
        guest_->enqueue(queue, k, launches_[k].values);
        keep_order();
    }
    for (const auto& [to, from] : copies_back_) {
        guest_->copy(queue, slots_[to].array, slots_[from].array, slots_[to].bytes);
        keep_order();
    }
}

}  // namespace tutti::detail
