#include "evaluation/workload.h"

#include <algorithm>

namespace tutti::detail {
namespace {

bool can_reach(const Job& job, const Stage& stage, std::size_t argument) {
    return job.arguments[argument].is_pointed_at || std::ranges::count(stage.arguments, argument) > 0;
}

}  // namespace

template <class Action>
void Workload::for_each_array(Action action) const {
    for (const auto& array : arrays_) {
        if (array) action(*array);
    }
}

Workload::Workload(const Job& job, Device& device, Language language, DeviceComparer* comparer,
                   const Scope& scope, const ArgumentBytes& initial, const Stage* only)
    : job_(job),
      device_(device),
      language_(language),
      comparer_(comparer),
      arrays_(job.arguments.size()),
      keys_(job.arguments.size()) {
    for (std::size_t k = 0; k < arrays_.size(); ++k) {
        if (has_buffer(job.arguments[k]) && (only == nullptr || can_reach(job, *only, k)))
            place(k, scope, initial[k]);
    }
    const Placements placements = placements_of(job, language, scope, buffers());
    for_each_array([&](GuardedArray& array) { array.link(placements); });
}

void Workload::place(std::size_t argument, const Scope& scope, std::string_view initial) {
    const Argument& described = job_.arguments[argument];
    arrays_[argument] = std::make_shared<GuardedArray>(device_, comparer_, described,
                                                       form_of(job_, described, scope, language_), initial);
    keys_[argument] = contents_key(job_, described, scope);
}

std::vector<Buffer*> Workload::buffers() const {
    std::vector<Buffer*> all(arrays_.size());
    std::ranges::transform(arrays_, all.begin(),
                           [](const auto& array) { return array ? &array->buffer() : nullptr; });
    return all;
}

void Workload::expect(std::size_t argument, FormedArray expected) {
    arrays_[argument]->expect(job_.verify, std::move(expected));
}

void Workload::fit_scratch(const Scope& scope) {
    for (std::size_t k = 0; k < arrays_.size(); ++k) {
        const Argument& argument = job_.arguments[k];
        if (!arrays_[k] || argument.access != Access::scratch ||
            keys_[k] == contents_key(job_, argument, scope))
            continue;
        ArgumentBytes others(arrays_.size());
        for (const Expression& expression : expressions_in(argument.fill)) {
            for (const std::string& name : names_in(expression)) {
                for (std::size_t other = 0; other < arrays_.size(); ++other) {
                    if (arrays_[other] && names_argument(name, job_.arguments[other]))
                        others[other] = arrays_[other]->initial();
                }
            }
        }
        place(k, scope, initial_contents(job_, argument, scope, others));
        arrays_[k]->link(placements_of(job_, language_, scope, buffers()));
    }
}

std::vector<Launch> Workload::bind(const Code& code, const Scope& scope, Module& module) const {
    for_each_array([&](GuardedArray& array) {
        if (!array.argument().symbol.empty())
            module.set_symbol(array.argument().symbol, array.initial_memory());
    });
    return plan_launches(job_, code, language_, scope, module, buffers());
}

void Workload::settle_swaps(const Code& code, const Scope& scope) const {
    for (const Stage& stage : code.stages) {
        if (stage.swap.empty() || (!stage.repeat.empty() && evaluate_integer(stage.repeat, scope) % 2 == 0))
            continue;
        arrays_[stage.swap[0]]->trade_contents(*arrays_[stage.swap[1]]);
    }
}

void Workload::restore_all() const {
    for_each_array([](GuardedArray& array) { array.restore(); });
}

void Workload::restore_in_place_arrays() const {
    for_each_array([](GuardedArray& array) {
        if (array.is_updated_in_place()) array.restore();
    });
}

bool Workload::works_in_place() const {
    return std::ranges::any_of(arrays_,
                               [](const auto& array) { return array && array->is_updated_in_place(); });
}

void Workload::check_guards() const {
    for_each_array([](GuardedArray& array) { array.check_guards(); });
}

void Workload::check() const {
    // A stray write explains a wrong result, so it is the one to report.
    check_guards();
    for_each_array([](GuardedArray& array) { array.check_contents(); });
}

bool Workload::outputs_resemble(const ArgumentBytes& earlier) const {
    for (std::size_t k = 0; k < arrays_.size(); ++k) {
        if (!arrays_[k] || arrays_[k]->expectation() == nullptr) continue;
        if (!arrays_[k]->expectation()->resemble(arrays_[k]->read(), earlier[k])) return false;
    }
    return true;
}

ArgumentBytes Workload::read_outputs() const {
    ArgumentBytes outputs(arrays_.size());
    for (std::size_t k = 0; k < arrays_.size(); ++k) {
        if (arrays_[k] && job_.arguments[k].is_output()) outputs[k] = arrays_[k]->read();
    }
    return outputs;
}

ArgumentBytes Workload::read_all(const Stage& stage) const {
    ArgumentBytes contents(arrays_.size());
    for (std::size_t k = 0; k < arrays_.size(); ++k) {
        if (arrays_[k] && can_reach(job_, stage, k))
            contents[k] =
                job_.arguments[k].access == Access::read ? arrays_[k]->initial() : arrays_[k]->read();
    }
    return contents;
}

}  // namespace tutti::detail
