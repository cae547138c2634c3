#include "bundle/choose.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "job/problem.h"

namespace tutti::detail {
namespace {

void check_given(const Bundle& bundle, const NamedValues& given) {
    const NamedValues& tuned = bundle.choices.front().constants;
    std::vector<std::string> names;
    names.reserve(tuned.size());
    for (const auto& [name, value] : tuned) names.push_back(name);
    for (const auto& [name, value] : given) {
        const Value* known = find_value(tuned, name);
        if (known == nullptr)
            throw InputError(fmt::format("unknown constant '{}'{}", name, suggest(name, names)));
        if (to_number(*known).has_value() != to_number(value).has_value())
            throw InputError(fmt::format("'{}' must be {}", name, to_number(*known) ? "a number" : "text"));
    }
    for (const auto& [name, value] : tuned) {
        const auto differs = [&name = name, &value = value](const BundledChoice& choice) {
            const Value* other = find_value(choice.constants, name);
            return other != nullptr && !same_value(*other, value);
        };
        if (find_value(given, name) == nullptr && !has_formula(bundle.job, name) &&
            std::ranges::any_of(bundle.choices, differs))
            throw InputError(fmt::format("give '{}', since the bundle has winners for several values", name));
    }
}

NamedValues whole_problem(const Bundle& bundle, const NamedValues& given) {
    check_given(bundle, given);
    NamedValues problem = bundle.choices.front().constants;
    for (const auto& [name, value] : given) set_value(problem, name, value);
    for (const auto& [name, formula] : bundle.job.derived_constants) {
        if (find_value(given, name) == nullptr)
            set_value(problem, name, evaluate(formula, Scope().add(problem)));
    }
    return problem;
}

/// 1 for equal values: 1024 is as near to 512 as to 2048.
double apart(const Value& a, const Value& b) {
    if (!to_number(a) || !to_number(b)) return same_value(a, b) ? 1 : 1e30;
    const double low = std::min(*to_number(a), *to_number(b));
    const double high = std::max(*to_number(a), *to_number(b));
    return low > 0 ? high / low : 1 + high - low;
}

struct Contender {
    Match match;
    bool is_last_resort;  ///< Of its kind of match.
    double distance;
    const BundledChoice* choice;

    auto order() const {
        // A portable choice and its stand-in compete by distance alone.
        return std::tuple(std::min(match, Match::portable), is_last_resort, distance, choice);
    }
};

Contender contender(const Bundle& bundle, const BundledChoice& choice, const DeviceModel& device,
                    double distance) {
    using Kind = BundledChoice::Kind;
    if (choice.kind != Kind::winner)
        return {choice.kind == Kind::portable ? Match::portable : Match::other_device, false, distance,
                &choice};
    const DeviceModel& model = bundle.models[choice.model];
    const bool is_on_device = model.name == device.name;
    if (!is_on_device && model.architecture != device.architecture)
        return {Match::other_device, true, distance, &choice};
    if (distance > 1) return {Match::nearest_size, !is_on_device, distance, &choice};
    return {is_on_device ? Match::exact : Match::architecture, false, distance, &choice};
}

/// Why the choice cannot be used; empty if it can.
std::string misfit(const Job& job, const BundledChoice& choice, const NamedValues& problem,
                   const DeviceModel& device) {
    try {
        const Scope scope = scope_of(problem, device).add(choice.configuration);
        for (const Expression& condition : choice.conditions) {
            if (!evaluate_truth(condition, scope)) return "needs " + condition.text;
        }
        Job single = job;
        for (const auto& [name, value] : choice.configuration) single.parameters.push_back({name, {value}});
        return space_of(single, problem, device, LaunchLimits::apply).size() > 0
                   ? ""
                   : "is past the device's launch limits";
    } catch (const InputError& error) {
        return fmt::format("fails: {}", error.what());
    }
}

}  // namespace

bool has_formula(const Job& job, const std::string& constant) {
    return std::ranges::any_of(job.derived_constants, [&](const auto& it) { return it.first == constant; });
}

Chosen choose(const Bundle& bundle, const DeviceModel& device, const NamedValues& given) {
    const NamedValues problem = whole_problem(bundle, given);
    std::vector<Contender> contenders;
    for (const BundledChoice& choice : bundle.choices) {
        if (bundle.models[choice.model].backend != device.backend) continue;
        double distance = 1;
        for (const auto& [name, value] : problem) {
            const Value* tuned = find_value(choice.constants, name);
            if (tuned != nullptr && (!has_formula(bundle.job, name) || find_value(given, name) != nullptr))
                distance *= apart(*tuned, value);
        }
        contenders.push_back(contender(bundle, choice, device, distance));
    }
    if (contenders.empty())
        throw InputError(fmt::format("the bundle has no winner for {}", name_of(device.backend)));
    if (const auto reason = unsupported_reason(bundle.job, device))
        throw InputError(fmt::format("nothing fits {}: {}", device.name, *reason));
    std::ranges::sort(contenders, {}, &Contender::order);
    for (const Contender& it : contenders) {
        if (misfit(bundle.job, *it.choice, problem, device).empty()) return {it.choice, it.match, problem};
    }
    const BundledChoice& nearest = *contenders.front().choice;
    throw InputError(fmt::format(
        "nothing fits {}{}{}: the nearest winner, {}, {}", device.name, given.empty() ? "" : " with ",
        to_text(given), to_text(nearest.configuration), misfit(bundle.job, nearest, problem, device)));
}

}  // namespace tutti::detail
