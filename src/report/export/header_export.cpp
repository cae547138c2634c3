#include "report/export/header_export.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "core/error.h"
#include "report/analysis/portability.h"
#include "report/export/c_syntax.h"
#include "report/text.h"
#include "report/text/evidence.h"

namespace tutti::detail {

extern const char* const lookup_template;

namespace {

struct LookupRow {
    const CampaignRecord* campaign;
    NamedValues parameters;
    std::string_view match;
    std::vector<std::string> comments;
};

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

std::vector<std::string> winner_comments(const Standing& standing) {
    const CampaignRecord& info = standing.campaign->info;
    std::vector<std::string> lines{fmt::format(
        "{}: {}; {}", title_of(info), time_text(standing.ranking.leaders.front()), basis_text(standing))};
    const auto add = [&](const char* label, const std::string& text) {
        if (!text.empty()) lines.push_back(label + text);
    };
    add("Gain: ", gain_text(standing));
    add("Audit: ", audit_text(standing));
    add("Caution: ", caution_text(standing));
    for (const std::string& weakness : weaknesses(info)) add("WARNING: ", weakness);
    return lines;
}

/// Every winner, and for each problem what to use on a device that was never tuned.
std::vector<LookupRow> lookup_rows(const Campaigns& campaigns) {
    std::vector<LookupRow> rows;
    for (const Campaigns& group : by_problem(campaigns)) {
        const std::size_t first = rows.size();
        for (const Campaign* campaign : group) {
            const Standing standing = standing_of(*campaign);
            const Ranking& ranking = standing.ranking;
            const std::string title = printable(title_of(campaign->info));
            if (ranking.leaders.empty()) {
                warn(title + " has no valid configuration and is left out");
                continue;
            }
            if (ranking.basis == Basis::provisional) warn(title + ": the winner is provisional");
            if (!weaknesses(campaign->info).empty())
                warn(title + (is_unverified(campaign->info) ? ": the winner is not verified"
                                                            : ": the winner's verification is weak"));
            rows.push_back({&campaign->info,
                            values_at(campaign->info.parameters, ranking.leaders.front().trial->point),
                            "EXACT", winner_comments(standing)});
        }
        if (rows.size() == first) continue;
        LookupRow fallback{rows[first].campaign, rows[first].parameters, "OTHER_DEVICE"};
        for (const Portability& portability : portabilities(group)) {
            if (const auto& choice = portability.choice)
                fallback = {fallback.campaign, choice->parameters, "PORTABLE"};
        }
        rows.push_back(std::move(fallback));
    }
    if (rows.empty()) throw std::runtime_error("there is no valid result, so there is no header to write");
    return rows;
}

std::vector<CField> parameter_fields(const std::vector<LookupRow>& rows) {
    std::vector<CField> fields;
    for (const Parameter& parameter : rows.front().campaign->parameters) {
        CField& field = fields.emplace_back(CField{parameter.name});
        // From all listed values, so that tuning again does not change the type.
        for (const Value& value : parameter.values) field.type = std::max(field.type, c_type_of(value));
    }
    for (const LookupRow& row : rows) {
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
std::vector<CField> key_fields(const std::vector<LookupRow>& rows) {
    std::size_t dimensions = 0;
    std::vector<std::string> constants;
    std::map<std::vector<std::int64_t>, const CampaignRecord*> first_of_size;
    const auto constant = [](const CampaignRecord& campaign, const std::string& name) {
        const Value* value = find_value(campaign.constants, name);
        return value != nullptr ? *value : Value(std::int64_t{0});
    };
    for (const LookupRow& row : rows) {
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
        for (const LookupRow& row : rows)
            key.add(k < row.campaign->problem_size.size() ? row.campaign->problem_size[k] : 1);
    }
    for (const std::string& name : constants) {
        CField& key = keys.emplace_back(CField{"with_" + name, CType::long_integer});
        for (const LookupRow& row : rows) key.add(constant(*row.campaign, name));
    }
    return keys;
}

std::string define_of(const std::string& name, const Value& value) {
    const bool is_flag = std::holds_alternative<bool>(value);
    return c_string("-D" + name + "=" + (is_flag ? c_literal(value, CType::integer) : to_text(value)));
}

std::string row_source_text(const LookupRow& row, std::size_t position, const std::vector<CField>& fields,
                            const std::vector<CField>& keys, const std::string& upper_prefix) {
    std::vector<std::string> values;
    std::string defines;
    for (const CField& field : fields) {
        values.push_back(c_literal(field.values[position], field.type));
        defines += define_of(field.name, field.values[position]) + ", ";
    }
    std::string problem;
    for (const CField& key : keys) problem += ", " + c_literal(key.values[position], key.type);
    const DeviceModel model = row.match == "PORTABLE" ? DeviceModel() : row.campaign->model;
    return fmt::format("        {{{{{{{}}},\n          {{{}\"\"}},\n          {}, {}, {}_MATCH_{}}}{}}},\n",
                       fields.empty() ? "0" : joined(values), defines, c_string(model.name),
                       c_string(model.architecture), upper_prefix, row.match, problem);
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

}  // namespace

std::string lookup_header(const Results& results, const Campaigns& campaigns, const std::string& prefix) {
    const std::string name = header_prefix(results, prefix);
    std::string upper = name;
    for (char& character : upper)
        character = static_cast<char>(std::toupper(static_cast<unsigned char>(character)));
    const std::vector<LookupRow> rows = lookup_rows(campaigns);
    const std::vector<CField> fields = parameter_fields(rows);
    const std::vector<CField> keys = key_fields(rows);

    std::map<std::string, std::string> parts{
        {"name", name}, {"NAME", upper}, {"count", std::to_string(fields.size())}};
    CNames members({name + "_config", upper + "_TUNED_H", upper + "_PARAMETER_COUNT"});
    for (const CField& field : fields)
        parts["fields"] += fmt::format("    {} {};\n", name_of(field.type), members(field.name));
    if (fields.empty()) parts["fields"] = "    int unused;\n";
    CNames arguments;
    for (const CField& key : keys) {
        const std::string argument = arguments(key.name);
        parts["arguments"] += fmt::format(", {} {}", name_of(key.type), argument);
        parts["keys"] += fmt::format("        {} {};\n", name_of(key.type), argument);
        parts["distance"] +=
            key.type == CType::text
                ? fmt::format("\n            * ({0}_same_text(rows[k].{1}, {1}) ? 1 : 1e30)", name, argument)
                : fmt::format("\n            * {0}_apart((double)rows[k].{1}, (double){1})", name, argument);
    }
    for (std::size_t k = 0; k < rows.size(); ++k) {
        for (const std::string& line : rows[k].comments) parts["rows"] += "        " + c_comment(line) + "\n";
        parts["rows"] += row_source_text(rows[k], k, fields, keys, upper);
    }
    return filled_template(parts);
}

}  // namespace tutti::detail
