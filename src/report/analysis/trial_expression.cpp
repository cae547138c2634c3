#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <memory>

#include "core/error.h"
#include "expr/formula.h"
#include "expr/interpreter.h"
#include "report/analysis/selection.h"
#include "report/text.h"
#include "store/extras.h"
#include "store/outside_rows.h"

namespace tutti::detail {
namespace {

using TrialInput = std::function<expr::Datum(const Trial&)>;

TrialInput trial_input(const CampaignRecord& campaign, const CampaignExtras& extras, const std::string& name,
                       Times times) {
    const auto parameter = std::ranges::find(campaign.parameters, name, &Parameter::name);
    if (parameter != campaign.parameters.end()) {
        std::vector<expr::Datum> values(parameter->values.size());
        std::ranges::transform(parameter->values, values.begin(), expr::from_value);
        return [values, k = parameter - campaign.parameters.begin()](const Trial& trial) {
            return values[trial.point[k]];
        };
    }
    if (name == "status") {
        return [](const Trial& trial) {
            return expr::from_text(std::string(name_of(trial.measurement.status)));
        };
    }
    if (name == "time_ms" && times == Times::corrected) {
        return [](const Trial& trial) {
            return expr::from_real(trial.measurement.time_ms / (trial.drift > 0 ? trial.drift : 1));
        };
    }
    if (measured_quantity({}, name) || std::ranges::count(campaign.metrics, name) > 0) {
        return [&campaign, name](const Trial& trial) {
            return expr::from_real(quantity(campaign, trial, name));
        };
    }
    if (name == "estimate")
        return [](const Trial& trial) { return expr::from_truth(trial.measurement.estimate); };
    if (name == "outside") {
        return [is_outside = OutsideRows(campaign)](const Trial& trial) {
            return expr::from_truth(is_outside(trial));
        };
    }
    return [&extras, name](const Trial& trial) {
        const Value* value = extras.find(trial, name);
        return value == nullptr ? expr::from_real(not_measured) : expr::from_value(*value);
    };
}

/// "GFLOP_s" for "GFLOP/s".
std::string as_identifier(const std::string& name) {
    std::string identifier;
    for (const unsigned char byte : name) {
        const bool continues_character = (byte & 0xC0U) == 0x80U;
        if (!continues_character) identifier += std::isalnum(byte) != 0 ? static_cast<char>(byte) : '_';
    }
    return std::isdigit(static_cast<unsigned char>(identifier[0])) != 0 ? "_" + identifier : identifier;
}

/// Checks the expression's names, and returns what each alias stands for. An alias never hides a real name.
std::map<std::string, std::string> check_with_aliases(const Expression& expression,
                                                      std::vector<std::string> known,
                                                      const std::vector<std::string>& own) {
    std::map<std::string, std::string> aliases;
    for (const std::string& name : own) {
        std::string alias = as_identifier(name);
        if (alias == name) continue;
        while (std::ranges::count(known, alias) > 0) alias += '_';
        known.insert(known.begin(), alias);
        aliases[alias] = name;
    }
    try {
        check_names(expression, known);
    } catch (const InputError&) {
        for (const auto& [alias, name] : aliases) {
            if (expression.text.find(name) == std::string::npos) continue;
            throw InputError(
                fmt::format("{}: write '{}' as {} in an expression", expression.origin.file, name, alias));
        }
        throw;
    }
    return aliases;
}

/// An expression that is parsed once and then evaluated for each trial.
class TrialExpression {
public:
    TrialExpression(const CampaignRecord& campaign, CampaignExtras extras, Expression expression,
                    const std::vector<std::string>& other_extras, Times times)
        : campaign_(campaign), extras_(std::move(extras)), expression_(std::move(expression)) {
        Scope scope;
        scope.add(campaign_.constants).add(campaign_.model.attributes, "device.");
        std::vector<std::string> known = measured_quantities();
        known.insert(known.end(), {"status", "estimate", "outside"});
        std::vector<std::string> own = campaign_.metrics;
        for (const Parameter& parameter : campaign_.parameters) own.push_back(parameter.name);
        for (const std::string& name : extras_.names()) add_once(own, name);
        for (const std::string& name : other_extras) add_once(own, name);
        known.insert(known.end(), own.begin(), own.end());
        for (const auto& named : scope.values) known.push_back(named.first);
        const auto aliases = check_with_aliases(expression_, known, own);

        std::vector<std::string> varying = names_in(expression_);
        std::erase_if(varying, [&](const std::string& name) { return scope.values.contains(name); });
        for (const std::string& name : varying) {
            inputs_.push_back(
                trial_input(campaign_, extras_, aliases.contains(name) ? aliases.at(name) : name, times));
        }
        try {
            formula_ = expr::bind_names(expr::parse(expression_.text), scope, varying);
        } catch (const expr::Fault& fault) {
            expr::report(expression_, fault);
        }
        interpreter_.slots.resize(formula_.slot_count);
    }

    template <class Result>
    Result value_for(const Trial& trial, Result (*convert)(const expr::Datum&)) {
        for (std::size_t k = 0; k < inputs_.size(); ++k) interpreter_.slots[k] = inputs_[k](trial);
        interpreter_.budget = {};
        try {
            return convert(interpreter_.value_of(formula_.root));
        } catch (const expr::Fault& fault) {
            expr::report(expression_, fault, configuration_text(campaign_, trial.point));
        }
    }

private:
    const CampaignRecord& campaign_;
    CampaignExtras extras_;
    Expression expression_;
    std::vector<TrialInput> inputs_;
    expr::Formula formula_;
    expr::Interpreter interpreter_;
};

}  // namespace

TrialFilter where_filter(const Campaign& campaign, const std::string& expression,
                         const std::vector<std::string>& other_extras, Times times) {
    if (expression.empty()) return {};
    const auto condition = std::make_shared<TrialExpression>(
        campaign.info, CampaignExtras(campaign), Expression{expression, {"--where"}}, other_extras, times);
    return [condition](const Trial& trial) { return condition->value_for(trial, expr::is_true); };
}

TrialNumber trial_number(const Campaign& campaign, const Expression& formula,
                         const std::vector<std::string>& other_extras, Times times) {
    const auto number = std::make_shared<TrialExpression>(campaign.info, CampaignExtras(campaign), formula,
                                                          other_extras, times);
    return [number](const Trial& trial) { return number->value_for(trial, expr::to_real); };
}

}  // namespace tutti::detail
