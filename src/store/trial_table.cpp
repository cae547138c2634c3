#include "store/trial_table.h"

#include <fmt/core.h>

#include <set>

#include "store/extra_column.h"
#include "store/outside_rows.h"

namespace tutti::detail::h5 {
namespace {

constexpr const char* sample_count = "sample_count";

/// Calls `column` with the name of each column that every table has, and the path to its member.
template <class Column>
void for_each_fixed_column(Column column) {
    const auto measured = [&](const char* name, auto... path) { column(name, &Trial::measurement, path...); };
    using M = Measurement;
    measured("status", &M::status);
    measured("message", &M::message);
    measured("time_ms", &M::time_ms);
    measured("spread_ms", &M::spread_ms);
    measured("cut_short", &M::cut_short);
    column("device", &Trial::device);
    column("finished_s", &Trial::finished_s);
    column("drift", &Trial::drift);
    measured("program", &M::program);
    measured("compile_ms", &M::phases, &Phases::compile_ms);
    measured("setup_ms", &M::phases, &Phases::setup_ms);
    measured("verify_ms", &M::phases, &Phases::verify_ms);
    measured("benchmark_ms", &M::phases, &Phases::benchmark_ms);
    measured("registers", &M::resources, &Resources::registers);
    measured("spill_bytes", &M::resources, &Resources::spill_bytes);
    measured("shared_bytes", &M::resources, &Resources::shared_bytes);
    measured("clock_mhz", &M::telemetry, &Telemetry::clock_mhz);
    measured("memory_clock_mhz", &M::telemetry, &Telemetry::memory_clock_mhz);
    measured("temperature_c", &M::telemetry, &Telemetry::temperature_c);
    measured("throttled", &M::telemetry, &Telemetry::throttled);
    measured("energy_j", &M::energy_j);
    measured("power_w", &M::power_w);
    measured("error", &M::error);
}

/// The labels of the other columns. A name that is taken gets a prefix.
class Labels {
public:
    explicit Labels(const CampaignRecord& campaign) {
        for_each_fixed_column([&](const char* name, auto...) { taken_.insert(name); });
        for (const Parameter& parameter : campaign.parameters) {
            parameters.push_back(claim(parameter.name, "parameter."));
        }
        for (const std::string& metric : campaign.metrics) metrics.push_back(claim(metric, "metric."));
        estimate = claim("estimate", "mark.");
        outside = claim("outside", "mark.");
    }

    std::string claim(std::string name, const char* prefix) {
        while (!taken_.insert(name).second) name.insert(0, prefix);
        return name;
    }

    std::vector<std::string> parameters;
    std::vector<std::string> metrics;
    std::string estimate;
    std::string outside;

private:
    std::set<std::string> taken_{"", sample_count};
};

/// To HDF5, a name is a path. What it would misread is escaped as in a URL.
std::string dataset_name(const std::string& label) {
    std::string name;
    for (const unsigned char byte : label) {
        const bool special = byte == '/' || byte == '%' || byte < ' ' || byte > '~' || label == ".";
        name += special ? fmt::format("%{:02X}", byte) : std::string(1, static_cast<char>(byte));
    }
    return name;
}

template <class... Types>
bool all_are(const std::vector<Value>& values) {
    return std::ranges::all_of(values,
                               [](const Value& v) { return (std::holds_alternative<Types>(v) || ...); });
}

/// The values themselves, for other programs. tutti reads `points`, which keeps the types of a mixed list.
void write_parameter(const Writer& table, const std::string& name, const std::vector<Value>& values,
                     const std::vector<std::uint32_t>& positions) {
    const std::size_t rows = positions.size();
    if (all_are<std::int64_t>(values)) {
        table.numbers<std::int64_t>(name, rows,
                                    [&](auto k) { return std::get<std::int64_t>(values[positions[k]]); });
    } else if (all_are<bool>(values)) {
        table.numbers<bool>(name, rows, [&](auto k) { return std::get<bool>(values[positions[k]]); });
    } else if (all_are<std::int64_t, double>(values)) {
        table.numbers<double>(name, rows,
                              [&](auto k) { return to_number(values[positions[k]]).value_or(0); });
    } else {
        std::vector<std::string> texts(values.size());
        std::ranges::transform(values, texts.begin(), [](const Value& value) { return to_text(value); });
        table.words(name, texts, rows, [&](std::size_t k) { return positions[k]; });
    }
}

template <class Row>
std::vector<std::uint32_t> positions_of(const std::vector<Row>& rows, std::size_t parameter) {
    std::vector<std::uint32_t> positions(rows.size());
    std::ranges::transform(rows, positions.begin(), [&](const Row& row) { return row.point[parameter]; });
    return positions;
}

void write_positions(const Writer& points, std::size_t parameter,
                     const std::vector<std::uint32_t>& positions) {
    if (std::ranges::all_of(positions, [](std::uint32_t position) { return position <= UINT8_MAX; })) {
        points.numbers<std::uint8_t>(std::to_string(parameter), positions.size(),
                                     [&](auto k) { return positions[k]; });
    } else {
        points.column(std::to_string(parameter), positions);
    }
}

template <class Row>
void read_points(const Reader& points, const CampaignRecord& campaign, std::vector<Row>& rows) {
    for (Row& row : rows) row.point.resize(campaign.parameters.size());
    for (std::size_t p = 0; p < campaign.parameters.size(); ++p) {
        points.numbers<std::uint32_t>(
            std::to_string(p), rows.size(),
            [&](std::size_t k, std::uint32_t position) { rows[k].point[p] = position; });
    }
}

/// Calls `move` with each run of samples that lies in one trial and one slab, and with its place in the slab.
template <class Trials, class Move>
SlabAction across_samples(Trials& trials, Move move) {
    return [&trials, move, row = std::size_t{0}, done = std::size_t{0}](const Slab& slab) mutable {
        for (std::size_t filled = 0; filled < slab.count;) {
            auto& samples = trials[row].measurement.samples_ms;
            const std::size_t count = std::min(samples.size() - done, slab.count - filled);
            move(std::span(samples).subspan(done, count), static_cast<float*>(slab.data) + filled);
            filled += count;
            done += count;
            if (done < samples.size()) continue;
            ++row;
            done = 0;
        }
    };
}

void write_samples(const Writer& parent, const Writer& table, const std::vector<Trial>& trials) {
    std::size_t total = 0;
    table.numbers<std::uint32_t>(sample_count, trials.size(), [&](std::size_t k) {
        total += trials[k].measurement.samples_ms.size();
        return trials[k].measurement.samples_ms.size();
    });
    const auto copy = [](std::span<const float> samples, float* slab) { std::ranges::copy(samples, slab); };
    parent.group().write_column("samples_ms", Element::of<float>(), total, across_samples(trials, copy));
}

void read_samples(const Reader& parent, const Reader& table, std::vector<Trial>& trials) {
    const std::size_t stored = parent.group().rows_of("samples_ms");
    std::size_t total = 0;
    table.numbers<std::uint32_t>(sample_count, trials.size(), [&](std::size_t k, std::uint32_t count) {
        total += count;
        if (total > stored) throw std::runtime_error("samples are missing");
        trials[k].measurement.samples_ms.resize(count);
    });
    const auto copy = [](std::span<float> samples, float* slab) {
        std::copy_n(slab, samples.size(), samples.begin());
    };
    parent.group().read_column("samples_ms", Element::of<float>(), total, across_samples(trials, copy));
}

void write_label(const Writer& table, const std::string& label) {
    table.group().write_text("label", label, dataset_name(label));
}

/// A column of booleans that is there only if it marks a row.
template <class IsMarked>
void write_mark(const Writer& table, const std::string& label, const std::vector<Trial>& trials,
                const IsMarked& is_marked) {
    if (std::ranges::none_of(trials, std::cref(is_marked))) return;
    table.numbers<bool>(
        label, trials.size(), [&](std::size_t k) { return is_marked(trials[k]); }, true);
    write_label(table, label);
}

template <class Mark>
void read_mark(const Reader& table, const std::string& label, std::vector<Trial>& trials, Mark mark) {
    if (!table.group().has_child(label)) return;
    table.numbers<bool>(label, trials.size(), [&](std::size_t k, bool is_marked) {
        if (is_marked) mark(trials[k]);
    });
}

/// Returns the group `trials`.
Writer write_table(const Writer& parent, const CampaignRecord& campaign, const std::vector<Trial>& trials) {
    Writer table = parent.child("trials");
    const Writer points = parent.child("points");
    Labels labels(campaign);
    const auto label = [&](const std::string& text) { write_label(table, text); };
    for (std::size_t p = 0; p < campaign.parameters.size(); ++p) {
        const auto positions = positions_of(trials, p);
        write_positions(points, p, positions);
        write_parameter(table, dataset_name(labels.parameters[p]), campaign.parameters[p].values, positions);
        label(labels.parameters[p]);
    }
    for_each_fixed_column([&](const char* name, auto... path) {
        table.column(name, trials, path...);
        label(name);
    });
    write_samples(parent, table, trials);
    label(sample_count);
    for (std::size_t m = 0; m < campaign.metrics.size(); ++m) {
        table.numbers<double>(dataset_name(labels.metrics[m]), trials.size(), [&](std::size_t k) {
            return m < trials[k].metrics.size() ? trials[k].metrics[m] : not_measured;
        });
        label(labels.metrics[m]);
    }
    write_mark(table, labels.estimate, trials, [](const Trial& trial) { return trial.measurement.estimate; });
    const std::vector<std::string> extras = extra_names(trials);
    if (extras.empty()) return table;
    parent.numbered("extras", extras, [&](const Writer& own, const std::string& name) {
        own.attribute("name", name);
        const std::string text = labels.claim(name, "extra.");
        extra_column(table, own, {name, dataset_name(text)}, trials);
        label(text);
    });
    return table;
}

}  // namespace

void trial_table(const Reader& parent, const CampaignRecord& campaign, std::vector<Trial>& trials) {
    const Reader table = parent.child("trials");
    // Room that a resumed run can append to without moving every trial. Untouched, it costs no memory.
    trials.reserve(table.group().rows_of("time_ms") / 2 * 3);
    table.size_by("time_ms", trials);
    read_points(parent.child("points"), campaign, trials);
    for_each_fixed_column([&](const char* name, auto... path) { table.column(name, trials, path...); });
    read_samples(parent, table, trials);
    Labels labels(campaign);
    for (Trial& trial : trials) trial.metrics.resize(campaign.metrics.size());
    for (std::size_t m = 0; m < campaign.metrics.size(); ++m) {
        table.numbers<double>(dataset_name(labels.metrics[m]), trials.size(),
                              [&](std::size_t k, double value) { trials[k].metrics[m] = value; });
    }
    read_mark(table, labels.estimate, trials, [](Trial& trial) { trial.measurement.estimate = true; });
    if (!parent.group().has_child("extras")) return;
    std::vector<std::string> extras;
    parent.numbered("extras", extras, [&](const Reader& own, std::string& name) {
        own.attribute("name", name);
        extra_column(table, own, {name, dataset_name(labels.claim(name, "extra."))}, trials);
    });
}

void trial_table(const Writer& parent, const CampaignRecord& campaign, const std::vector<Trial>& trials) {
    write_table(parent, campaign, trials);
}

void search_table(const Writer& parent, const CampaignRecord& campaign, const std::vector<Trial>& trials) {
    const Writer table = write_table(parent, campaign, trials);
    if (!campaign.outside.empty()) write_mark(table, Labels(campaign).outside, trials, OutsideRows(campaign));
}

void search_table(const Reader& parent, CampaignRecord& campaign, std::vector<Trial>& trials) {
    trial_table(parent, campaign, trials);
    read_mark(parent.child("trials"), Labels(campaign).outside, trials,
              [&](const Trial& trial) { campaign.outside.push_back(trial.point); });
}

void attempt_table(const Writer& table, const CampaignRecord& campaign,
                   const std::vector<Attempt>& attempts) {
    table.column("campaign", attempts, &Attempt::campaign);
    const Writer points = table.child("points");
    for (std::size_t p = 0; p < campaign.parameters.size(); ++p)
        write_positions(points, p, positions_of(attempts, p));
}

void attempt_table(const Reader& table, const CampaignRecord& campaign, std::vector<Attempt>& attempts) {
    table.size_by("campaign", attempts);
    read_points(table.child("points"), campaign, attempts);
}

}  // namespace tutti::detail::h5
