#include "exchange/import.h"

#include <fmt/core.h>

#include "core/error.h"
#include "exchange/formats.h"
#include "store/file_kind.h"
#include "store/result_paths.h"
#include "store/store.h"

namespace tutti::detail::exchange {
namespace {

bool is_ours(const std::string& path) {
    return is_present(ResultPaths(path).journal) || kind_of_file(path) == FileKind::hdf5;
}

/// Mends an earlier import.
Results redirected(Results results, const Direction& direction, const std::string& path) {
    if (!direction.maximize) return results;
    for (Campaign& campaign : results.campaigns) {
        if (campaign.info.model.backend != Backend::replay || campaign.info.objectives.empty())
            fail_at({path}, "--maximize and --minimize are for other tuners' results");
        Objective& objective = campaign.info.objectives.front();
        if (objective.name == "time_ms" && *direction.maximize) fail_at({path}, time_is_minimised);
        objective.maximize = *direction.maximize;
    }
    return results;
}

const Format& format_of(const Json& header) {
    for (const Format* format : {&kernel_tuner_format, &t4_format, &ktt_format}) {
        if (has_member(header, format->table_key)) return *format;
    }
    throw InputError(
        "it is not a Kernel Tuner cache, T4 results or KTT results: it has no member "
        "\"cache\", \"results\" or \"Results\"");
}

/// Reads the rows as they stream by, or in a second pass if the header that explains them comes last.
class Importer {
public:
    Results read(const std::string& path, const Direction& direction) {
        const Document document = stream_json(path, [&](const Json& header, const Json& row) {
            if (has_member(header, format_of(header).header_key)) add(header, row);
        });
        const Format& format = format_of(document.header);
        if (document.cut_off && !format.may_be_unclosed) throw InputError("it is truncated");
        if (rows_ == 0) stream_json(path, [&](const Json&, const Json& row) { add(document.header, row); });
        if (document.lost_row) warn(path + ": left out the last result, which is cut off");
        return table_.finish(path, format.name, direction);
    }

private:
    void add(const Json& header, const Json& row) {
        const Format& format = format_of(header);
        if (rows_++ == 0) format.read_header(header, row, table_);
        try {
            if (!row.is_object()) throw InputError("it is not an object");
            table_.add(format.read_row(header, row, table_));
        } catch (const InputError& error) {
            throw InputError(fmt::format("result {}: {}", rows_, error.what()));
        }
    }

    RecordedTable table_;
    std::size_t rows_ = 0;
};

}  // namespace
}  // namespace tutti::detail::exchange

tutti::detail::Results tutti::detail::read_any_results(const std::string& path, const Direction& direction) {
    if (exchange::is_ours(path)) return exchange::redirected(load_results(path), direction, path);
    try {
        return exchange::Importer().read(path, direction);
    } catch (const InputError& error) {
        fail_at({path}, error.what());
    }
}
