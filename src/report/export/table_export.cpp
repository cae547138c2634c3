#include "report/export/table_export.h"

#include <array>
#include <charconv>
#include <cmath>
#include <queue>

#include "report/analysis/columns.h"
#include "report/analysis/selection.h"
#include "report/export/csv.h"
#include "report/text.h"

namespace tutti::detail {
namespace {

constexpr std::size_t export_block_bytes = 1 << 18;

/// Appends the cells of one column. Most text repeats from row to row, so the last one's escaped form is
/// kept.
class CellWriter {
public:
    CellWriter(const ExportColumn& column, TableFormat format, bool first)
        : is_json_(format == TableFormat::json), is_setting_(column.is_setting), escaped_(escape("")) {
        if (is_json_) lead_ = (first ? "{" : ",") + json_text(column.name) + ":";
        if (!is_json_ && !first) lead_ = ",";
    }

    void append(std::string& out, const Cell& cell) {
        out += lead_;
        std::visit([&](auto held) { put(out, held); }, cell);
    }

private:
    std::string escape(std::string_view text) const { return is_json_ ? json_text(text) : csv_text(text); }

    void put(std::string& out, std::monostate) const {
        if (is_json_) out += "null";
    }
    static void put(std::string& out, bool flag) { out += flag ? "true" : "false"; }
    void put(std::string& out, std::string_view text) {
        if (text != last_) escaped_ = escape(last_ = text);
        out += escaped_;
    }
    template <class Number>
    void put(std::string& out, Number number) const {
        if (!std::isfinite(number) && (is_json_ || std::isnan(number))) return put(out, std::monostate());
        if (std::is_same_v<Number, double> && is_setting_) {
            out += to_text(static_cast<double>(number));
            return;
        }
        std::array<char, 32> digits;
        out.append(digits.data(),
                   std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr - digits.data());
    }

    bool is_json_;
    bool is_setting_;
    std::string lead_;
    std::string_view last_;
    std::string escaped_;
};

/// The trials of one campaign that are still to be written.
struct RowSource {
    std::vector<const Trial*> trials;
    std::vector<CellReader> readers;
    std::size_t next = 0;
};

/// Filters at once, so that a faulty expression stops the export before anything is written.
RowSource row_source(const Campaign& campaign, const std::vector<ExportColumn>& columns,
                     const TrialFilter& filter) {
    RowSource source;
    for (const Trial& trial : campaign.trials) {
        if (!filter || filter(trial)) source.trials.push_back(&trial);
    }
    for (const ExportColumn& column : columns) source.readers.push_back(column.reader(campaign));
    return source;
}

void in_order_of_evaluation(std::vector<RowSource>& sources,
                            const std::function<void(const RowSource&, const Trial&)>& visit) {
    using Head = std::pair<double, std::size_t>;
    std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
    const auto offer = [&](std::size_t k) {
        const RowSource& source = sources[k];
        if (source.next < source.trials.size())
            heads.emplace(std::fmax(source.trials[source.next]->finished_s, 0), k);
    };
    for (std::size_t k = 0; k < sources.size(); ++k) offer(k);
    while (!heads.empty()) {
        const std::size_t k = heads.top().second;
        heads.pop();
        visit(sources[k], *sources[k].trials[sources[k].next++]);
        offer(k);
    }
}

}  // namespace

void export_table(const Results& results, const Campaigns& campaigns, const std::string& where,
                  TableFormat format, const std::function<void(std::string_view)>& write) {
    const std::vector<ExportColumn> columns = export_columns(results, campaigns);
    std::vector<CellWriter> writers;
    std::vector<Value> names;
    for (const ExportColumn& column : columns) {
        writers.emplace_back(column, format, writers.empty());
        names.emplace_back(column.name);
    }
    std::vector<RowSource> sources;
    const std::vector<std::string> extras = extra_names(campaigns);
    for (const Campaign* campaign : campaigns) {
        sources.push_back(row_source(*campaign, columns, where_filter(*campaign, where, extras)));
    }

    const bool is_json = format == TableFormat::json;
    std::string block = is_json ? "[" : csv_line(names);
    bool first = true;
    in_order_of_evaluation(sources, [&](const RowSource& source, const Trial& trial) {
        if (is_json) block += std::exchange(first, false) ? "\n" : ",\n";
        for (std::size_t k = 0; k < writers.size(); ++k) writers[k].append(block, source.readers[k](trial));
        block += is_json ? '}' : '\n';
        if (block.size() < export_block_bytes) return;
        write(block);
        block.clear();
    });
    write(is_json ? block + "\n]\n" : block);
}

}  // namespace tutti::detail
