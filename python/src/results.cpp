#include <nanobind/stl/string.h>

#include "api/guard.h"
#include "api/results_state.h"
#include "bindings.h"
#include "report/analysis/columns.h"
#include "store/store.h"

namespace tutti::detail {
namespace {

const Results& stored_in(const tutti::Results& results) { return *ResultsState::of(results).results; }

nb::object python_cell(const Cell& cell) {
    const auto convert = []<class Held>(const Held& held) -> nb::object {
        if constexpr (std::is_same_v<Held, std::monostate>) {
            return nb::none();
        } else if constexpr (std::is_same_v<Held, std::string_view>) {
            return python_text(held);
        } else {
            return nb::cast(held);
        }
    };
    return std::visit(convert, cell);
}

nb::dict table_of(const tutti::Results& given) {
    const Results& results = stored_in(given);
    nb::dict table;
    for (const ExportColumn& column : export_columns(results, all_campaigns(results))) {
        nb::list cells;
        for (const Campaign& campaign : results.campaigns) {
            const CellReader read = column.reader(campaign);
            for (const Trial& trial : campaign.trials) cells.append(python_cell(read(trial)));
        }
        table[python_text(column.name)] = cells;
    }
    return table;
}

nb::list column_names_of(const tutti::Results& given) {
    const Results& results = stored_in(given);
    nb::list names;
    for (const ExportColumn& column : export_columns(results, all_campaigns(results)))
        names.append(python_text(column.name));
    return names;
}

nb::tuple samples_of(const tutti::Results& results) {
    nb::list counts;
    std::vector<float> all;
    for (const Campaign& campaign : stored_in(results).campaigns) {
        for (const Trial& trial : campaign.trials) {
            const std::vector<float>& samples = trial.measurement.samples_ms;
            counts.append(samples.size());
            all.insert(all.end(), samples.begin(), samples.end());
        }
    }
    return nb::make_tuple(counts, nb::bytes(all.data(), all.size() * sizeof(float)));
}

nb::list winners_of(const tutti::Results& results, std::size_t top, const std::string& where,
                    const std::string& metric, bool maximize) {
    nb::list rows;
    for (const tutti::Row& row : results.winners({top, where, metric, maximize}))
        rows.append(python_row(row));
    return rows;
}

nb::list rows_of(const tutti::Results& results, bool of_final) {
    nb::list rows;
    for (const Campaign& campaign : stored_in(results).campaigns) {
        for (const Trial& entry : of_final ? campaign.leaders.entries : campaign.trials)
            rows.append(python_row(values_at(campaign.info.parameters, entry.point), entry.measurement));
    }
    return rows;
}

nb::list campaigns_of(const tutti::Results& results) {
    nb::list campaigns;
    for (const Campaign& campaign : stored_in(results).campaigns) {
        const CampaignRecord& info = campaign.info;
        nb::list parameters;
        for (const Parameter& parameter : info.parameters) parameters.append(python_text(parameter.name));
        nb::dict facts;
        facts["device"] = python_text(info.model.name);
        facts["architecture"] = python_text(info.model.architecture);
        facts["compiler"] = python_text(info.compiler);
        facts["parameters"] = parameters;
        facts["constants"] = python_dict(info.constants);
        facts["objective"] = python_text(info.objectives.front().name);
        facts["maximize"] = info.objectives.front().maximize;
        campaigns.append(facts);
    }
    return campaigns;
}

nb::list warnings_of(const tutti::Results& results) {
    nb::list warnings;
    for (const std::string& warning : results.warnings()) warnings.append(python_text(warning));
    return warnings;
}

void save_as(const tutti::Results& results, const std::string& path, bool overwrite) {
    with_typed_errors([&] { save_results(path, stored_in(results), overwrite); });
}

}  // namespace

void bind_results(nb::module_& module) {
    const nb::call_guard<nb::gil_scoped_release> unlocked;
    nb::class_<tutti::Results>(module, "Results")
        .def_static("open", &tutti::Results::open, unlocked)
        .def("save", save_as, unlocked)
        .def("table", table_of)
        .def("column_names", column_names_of)
        .def("samples", samples_of)
        .def("winners", winners_of)
        .def("rows", rows_of, nb::arg("of_final"))
        .def("campaigns", campaigns_of)
        .def("warnings", warnings_of)
        .def("summary", [](const tutti::Results& results) { return python_text(results.summary()); });
}

}  // namespace tutti::detail
