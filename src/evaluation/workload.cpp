#include "evaluation/workload.h"

#include <algorithm>

namespace tutti::detail {

template <class Action>
void Workload::for_each_array(Action action) const {
    for (const auto& array : arrays_) {
        if (array) action(*array);
    }
}

Workload::Workload(const Job& job, Device& device, DeviceComparer* comparer, const Scope& scope,
                   const ArgumentBytes& initial)
    : job_(job),
      device_(device),
      comparer_(comparer),
      arrays_(job.arguments.size()),
      keys_(job.arguments.size()) {
    for (std::size_t k = 0; k < arrays_.size(); ++k) {
        if (has_buffer(job.arguments[k])) place(k, scope, initial[k]);
    }
}

void Workload::place(std::size_t argument, const Scope& scope, std::string_view initial) {
    const Argument& described = job_.arguments[argument];
    arrays_[argument] =
        std::make_shared<GuardedArray>(device_, comparer_, described, shape_of(described, scope), initial);
    keys_[argument] = contents_key(job_, described, scope);
}

void Workload::expect(ArgumentBytes expected) {
    for (std::size_t k = 0; k < arrays_.size(); ++k) {
        if (expected[k].empty()) continue;
        const std::string_view initial = arrays_[k]->is_updated_in_place() ? arrays_[k]->initial() : "";
        const Tolerance tolerance = tolerance_for(job_.arguments[k], job_.verify, expected[k], initial);
        arrays_[k]->expect(std::move(expected[k]), tolerance);
    }
}

void Workload::fit_scratch(const Scope& scope) {
    for (std::size_t k = 0; k < arrays_.size(); ++k) {
        const Argument& argument = job_.arguments[k];
        if (!arrays_[k] || argument.access != Access::scratch ||
            keys_[k] == contents_key(job_, argument, scope))
            continue;
        ArgumentBytes others(arrays_.size());
        if (argument.fill.kind == Contents::Kind::expression) {
            for (const std::string& name : names_in(argument.fill.text)) {
                const std::size_t other =
                    std::ranges::find(job_.arguments, name, &Argument::name) - job_.arguments.begin();
                if (other < arrays_.size() && arrays_[other]) others[other] = arrays_[other]->initial();
            }
        }
        place(k, scope, initial_contents(job_, argument, scope, others));
    }
}

std::vector<Launch> Workload::bind(const Code& code, Language language, const Scope& scope,
                                   Module& module) const {
    for_each_array([&](GuardedArray& array) {
        if (!array.argument().symbol.empty()) module.set_symbol(array.argument().symbol, array.initial());
    });
    std::vector<Buffer*> buffers(arrays_.size());
    std::ranges::transform(arrays_, buffers.begin(),
                           [](const auto& array) { return array ? &array->buffer() : nullptr; });
    return plan_launches(job_, code, language, scope, module, std::move(buffers));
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

void Workload::check() const {
    // A stray write explains a wrong result, so it is the one to report.
    for_each_array([](GuardedArray& array) { array.check_guards(); });
    for_each_array([](GuardedArray& array) { array.check_contents(); });
}

bool Workload::outputs_resemble(const ArgumentBytes& earlier) const {
    for (std::size_t k = 0; k < arrays_.size(); ++k) {
        if (!arrays_[k] || arrays_[k]->expected().empty()) continue;
        GuardedArray& array = *arrays_[k];
        if (find_mismatch(array.argument(), array.read(), earlier[k], array.tolerance())) return false;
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

ArgumentBytes Workload::read_all() const {
    ArgumentBytes contents(arrays_.size());
    for (std::size_t k = 0; k < arrays_.size(); ++k) {
        if (arrays_[k])
            contents[k] =
                job_.arguments[k].access == Access::read ? arrays_[k]->initial() : arrays_[k]->read();
    }
    return contents;
}

}  // namespace tutti::detail
