#include "report/export/header_export.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "core/error.h"
#include "job/load.h"
#include "job/sections.h"
#include "report/export/bundle_export.h"
#include "report/export/c_syntax.h"
#include "report/export/header_rules.h"
#include "report/export/stored_job.h"
#include "report/text.h"

namespace tutti::detail {

extern const char* const lookup_template;

namespace {

/// A member of the configuration, or an argument that describes the problem.
struct CField {
    std::string name;
    CType type = CType::integer;
    std::vector<Value> values;  ///< One for each row.

    void add(const Value& value) {
        values.push_back(value);
        type = std::max(type, c_type_of(value));
    }
};

std::vector<CField> parameter_fields(const std::vector<ShippedRow>& rows) {
    std::vector<CField> fields;
    for (const Parameter& parameter : rows.front().campaign->parameters) {
        CField& field = fields.emplace_back(CField{parameter.name});
        // From all listed values, so that tuning again does not change the type.
        for (const Value& value : parameter.values) field.type = std::max(field.type, c_type_of(value));
    }
    for (const ShippedRow& row : rows) {
        const auto is_there = [&](const CField& field) {
            return find_value(row.parameters, field.name) != nullptr;
        };
        if (row.parameters.size() != fields.size() || !std::ranges::all_of(fields, is_there)) {
            throw InputError(
                "these campaigns have different parameters; choose among them with --device or --problem");
        }
        for (CField& field : fields) field.add(*find_value(row.parameters, field.name));
    }
    return fields;
}

/// The problem size, and each listed constant that differs between two problems of one size.
std::vector<CField> key_fields(const std::vector<ShippedRow>& rows) {
    std::size_t dimensions = 0;
    std::vector<std::string> constants;
    std::map<std::vector<std::int64_t>, const CampaignRecord*> first_of_size;
    const auto constant = [](const CampaignRecord& campaign, const std::string& name) {
        const Value* value = find_value(campaign.constants, name);
        return value != nullptr ? *value : Value(std::int64_t{0});
    };
    for (const ShippedRow& row : rows) {
        dimensions = std::max(dimensions, row.campaign->problem_size.size());
        const CampaignRecord& first =
            *first_of_size.emplace(row.campaign->problem_size, row.campaign).first->second;
        for (const std::string& name : row.campaign->listed_constants) {
            if (!same_value(constant(first, name), constant(*row.campaign, name))) add_once(constants, name);
        }
    }
    std::vector<CField> keys;
    for (std::size_t k = 0; k < dimensions; ++k) {
        CField& key =
            keys.emplace_back(CField{k < 3 ? fmt::format("size_{}", "xyz"[k]) : "size", CType::long_integer});
        for (const ShippedRow& row : rows)
            key.add(k < row.campaign->problem_size.size() ? row.campaign->problem_size[k] : 1);
    }
    for (const std::string& name : constants) {
        CField& key = keys.emplace_back(CField{"with_" + name, CType::long_integer});
        for (const ShippedRow& row : rows) key.add(constant(*row.campaign, name));
    }
    return keys;
}

std::string define_of(const std::string& name, const Value& value) {
    const bool is_flag = std::holds_alternative<bool>(value);
    return c_string("-D" + name + "=" + (is_flag ? c_literal(value, CType::integer) : to_text(value)));
}

/// Replaces each $key$ in one pass, so that inserted text is never looked at.
std::string filled_template(std::map<std::string, std::string>& parts) {
    std::string text;
    std::string_view rest = lookup_template;
    for (bool is_key = false; !rest.empty(); is_key = !is_key) {
        const std::string piece(rest.substr(0, rest.find('$')));
        text += is_key ? parts[piece] : piece;
        rest.remove_prefix(std::min(rest.size(), piece.size() + 1));
    }
    return text;
}

std::string header_prefix(const Results& results, const std::string& given) {
    const std::string& kernel = results.job.kernel_name;
    if (given.empty()) return CNames()(kernel.empty() ? "kernel" : kernel.substr(0, kernel.find('<')));
    if (CNames()(given) != given)
        throw InputError(fmt::format("--prefix takes a C identifier, not '{}'", given));
    return given;
}

/// Without a job, as for imported results, every choice fits and has no program.
Bundle bundle_for_header(const Results& results, const std::vector<ShippedRow>& rows) {
    try {
        return bundle_of(results, stored_job(results), rows);
    } catch (const InputError& error) {
        if (!is_recorded(*rows.front().campaign) && !results.job.text.empty())
            warn(fmt::format("the header has no restrictions, launches or sources: {}", error.what()));
    }
    Bundle bundle;
    for (const ShippedRow& row : rows) {
        bundle.choices.push_back({row.kind, static_cast<std::uint32_t>(bundle.models.size()),
                                  row.campaign->constants, row.parameters});
        bundle.models.push_back(row.campaign->model);
    }
    return bundle;
}

std::vector<Expression> lookup_axes(const Job& job, const CampaignRecord& campaign) {
    if (job.kernel.stages.empty() || campaign.problem_size.empty()) return {};
    return written_problem_size(job);
}

/// Fills the template's parts.
class HeaderWriter {
public:
    HeaderWriter(const Results& results, const Campaigns& campaigns, const std::string& name)
        : name_(name),
          own_(HeaderRules::own_prefix(name)),
          upper_(name),
          rows_(shipped_rows(campaigns)),
          fields_(parameter_fields(rows_)),
          bundle_(bundle_for_header(results, rows_)),
          axes_(lookup_axes(bundle_.job, *rows_.front().campaign)),
          rules_(bundle_, name, axes_) {
        for (char& letter : upper_)
            letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    }

    std::string text() {
        std::vector<std::string> known;
        for (const std::string& input : rules_.inputs())
            known.emplace_back(rules_.is_given(input) ? "1" : "0");
        parts_ = {{"name", name_},
                  {"NAME", upper_},
                  {"own", own_},
                  {"count", std::to_string(fields_.size())},
                  {"stages", std::to_string(std::max<std::size_t>(bundle_.job.kernel.stages.size(), 1))},
                  {"inputs", std::to_string(std::max<std::size_t>(known.size(), 1))},
                  {"known", known.empty() ? "0" : joined(known)},
                  {"row_count", std::to_string(rows_.size())}};
        CNames members = member_names();
        for (const CField& field : fields_)
            parts_["fields"] += fmt::format("    {} {};\n", name_of(field.type), members(field.name));
        if (fields_.empty()) parts_["fields"] = "    int unused;\n";
        write_problem();
        write_arguments();
        for (std::size_t k = 0; k < rows_.size(); ++k) write_row(k);
        parts_["rules"] = rules_.definitions();
        return filled_template(parts_);
    }

private:
    CNames member_names() const {
        return CNames({name_ + "_config", name_ + "_tuned_problem", upper_ + "_TUNED_H",
                       upper_ + "_PARAMETER_COUNT", upper_ + "_STAGE_COUNT"});
    }

    std::size_t slot_of(const std::string& input) const {
        return std::ranges::find(rules_.inputs(), input) - rules_.inputs().begin();
    }

    std::string set(const std::string& input, const std::string& given) const {
        return fmt::format("{}_set(&s, {}, (double){});\n", own_, slot_of(input), given);
    }

    /// Gives each row a member for the field, and returns the statements that compare it with `given`.
    std::string compare(const CField& field, const std::string& given) {
        const std::string member = fmt::format("key_{}", columns_.size());
        columns_.push_back(field);
        parts_["row_fields"] += fmt::format("    {} {};\n", name_of(field.type), member);
        if (field.type != CType::text)
            return fmt::format("        distance *= {}_apart((double)row->{}, (double){});\n", own_, member,
                               given);
        return fmt::format("        if (!{}_same_text(row->{}, {})) distance *= 1e30, s.other_text = 1;\n",
                           own_, member, given);
    }

    void write_problem() {
        CNames members = member_names();
        members("backend");
        for (const auto& [constant, first] : rows_.front().campaign->constants) {
            if (!rules_.is_given(constant)) continue;
            CField field{members(constant), CType::long_integer};
            for (const ShippedRow& row : rows_) {
                const Value* value = find_value(row.campaign->constants, constant);
                field.add(value != nullptr ? *value : first);
            }
            const std::string given = "problem." + field.name;
            parts_["problem_fields"] += fmt::format("    {} {};\n", name_of(field.type), field.name);
            parts_["tuned_problem"] += fmt::format("    {} = {};\n", given, c_literal(first, field.type));
            parts_["take_problem"] += compare(field, given);
            if (lists_name(rules_.inputs(), constant))
                parts_["take_problem"] += "        " + set(constant, given);
        }
        for (const std::string& input : rules_.inputs()) {
            if (input != "step" && !input.starts_with("device.")) continue;
            const std::string member = members(input);
            parts_["problem_fields"] += fmt::format(
                "    long long {}; /* {} */\n", member,
                input == "step" ? "Which launch of a repeated stage." : "0 for that of the tuned device.");
            parts_["take_problem"] +=
                fmt::format("        if (problem.{}) {}", member, set(input, "problem." + member));
        }
    }

    void write_arguments() {
        CNames arguments;
        std::vector<std::string> sizes;
        std::vector<std::string> constants;
        std::string& statements = parts_["take_arguments"];
        for (const CField& key : key_fields(rows_)) {
            const std::string argument = arguments(key.name);
            parts_["arguments"] += fmt::format(", {} {}", name_of(key.type), argument);
            statements += compare(key, argument);
            if (key.name.starts_with("size")) {
                sizes.push_back(argument);
            } else if (lists_name(rules_.inputs(),
                                  constants.emplace_back(key.name.substr(key.name.find('_') + 1)))) {
                statements += "        " + set(constants.back(), argument);
            }
        }
        if (sizes.size() == axes_.size()) statements += constants_from_sizes(sizes, constants);
    }

    /// A constant that the sizes do not settle is unknown, so that no restriction on it holds.
    std::string constants_from_sizes(const std::vector<std::string>& sizes,
                                     const std::vector<std::string>& given) {
        std::string solving;
        std::string checking;
        std::string setting;
        for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
            const std::string function = rules_.axis_function(axis);
            std::vector<std::string> open = rules_.constants_behind(HeaderRules::axis_input(axis));
            std::erase_if(open, [&](const std::string& name) { return lists_name(given, name); });
            if (open.size() == 1) {
                solving += fmt::format("        {}_solve(&s, {}, {}, (double){});\n", own_, slot_of(open[0]),
                                       function, sizes[axis]);
            }
            for (const std::string& name : open) {
                checking += fmt::format("        if (!{}_equal({}(s), (double){})) s.known[{}] = 0;\n", own_,
                                        function, sizes[axis], slot_of(name));
            }
            setting += "        " + set(HeaderRules::axis_input(axis), sizes[axis]);
        }
        return solving + checking + setting;
    }

    /// Returns the row's members `source` and `options`.
    std::string write_program(const Program& program) {
        std::string options;
        for (const std::string& option : program.options) options += c_string(option) + ", ";
        const auto [entry, is_new] = programs_.try_emplace({program.source, options}, programs_.size());
        const std::size_t number = entry->second;
        if (is_new) {
            std::string& text = parts_["programs"];
            text += fmt::format("    static const char* const options_{}[] = {{{}\"\"}};\n", number, options);
            if (!program.source.empty()) text += fmt::format("    static const char source_{}[] =", number);
            for (std::string_view rest = program.source; !rest.empty();) {
                const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
                rest.remove_prefix(line.size());
                text += "\n        " + c_string(line) + (rest.empty() ? ";\n" : "");
            }
        }
        return fmt::format("{}, options_{}", program.source.empty() ? "0" : fmt::format("source_{}", number),
                           number);
    }

    void write_row(std::size_t position) {
        const ShippedRow& row = rows_[position];
        const BundledChoice& choice = bundle_.choices[position];
        std::vector<std::string> values;
        std::string defines;
        for (const CField& field : fields_) {
            values.push_back(c_literal(field.values[position], field.type));
            defines += define_of(field.name, field.values[position]) + ", ";
        }
        const Scope tuned = rules_.tuned_scope(choice);
        std::vector<std::string> inputs;
        for (const std::string& input : rules_.inputs())
            inputs.push_back(c_literal(tuned.values.at(input), CType::real));
        std::string keys;
        for (const CField& column : columns_) keys += ", " + c_literal(column.values[position], column.type);
        Program program;
        if (!choice.program.empty()) program = attached_program(bundle_.attachments, choice.program).program;
        // Its source is only what tutti tells the interpreter.
        if (!program.source.empty() && traits_of(program.language).python) program = {};
        const DeviceModel model =
            row.kind == BundledChoice::Kind::portable ? DeviceModel() : row.campaign->model;
        constexpr std::array matches{"EXACT", "PORTABLE", "OTHER_DEVICE"};

        const std::string text = fmt::format(
            "        {{{{{}}},\n         {{{}\"\"}},\n         {}, {}, {}, {}_MATCH_{}, {}, {}, "
            "{{{}}}{}}},\n",
            values.empty() ? "0" : joined(values), defines, c_string(model.name),
            c_string(model.architecture), c_string(name_of(row.campaign->model.backend)), upper_,
            matches.at(static_cast<int>(row.kind)), write_program(program),
            rules_.fit_function(choice, program.functions), inputs.empty() ? "0" : joined(inputs), keys);
        for (const std::string& line : row.comments) parts_["rows"] += "        " + c_comment(line) + "\n";
        parts_["rows"] += text;
    }

    std::string name_;
    std::string own_;
    std::string upper_;
    std::vector<ShippedRow> rows_;
    std::vector<CField> fields_;
    Bundle bundle_;
    std::vector<Expression> axes_;
    HeaderRules rules_;
    std::vector<CField> columns_;  ///< The rows' members by which their distance is measured.
    std::map<std::pair<std::string, std::string>, std::size_t> programs_;
    std::map<std::string, std::string> parts_;
};

}  // namespace

std::string lookup_header(const Results& results, const Campaigns& campaigns, const std::string& prefix) {
    return HeaderWriter(results, campaigns, header_prefix(results, prefix)).text();
}

}  // namespace tutti::detail
