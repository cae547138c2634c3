#include "report/html/charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "report/html/plot.h"

namespace tutti::detail {
namespace {

void mark_time(Plot& plot, double time_ms, const std::string& name, const char* kind, double label_y) {
    const double x = plot.x(time_ms);
    const bool on_left = x > Plot::right - 190;
    plot.draw(
        markup("<g class='{}'>{}{}</g>", {kind, svg_line(x, label_y - 9, x, Plot::bottom, "mark"),
                                          svg_text(x + (on_left ? -5 : 5), label_y, on_left ? "end" : "start",
                                                   fmt::format("{} {} ms", name, number_text(time_ms)))}));
}

/// Dots as one path, with at most one in each square of four pixels.
class Scatter {
public:
    bool add(double x, double y) { return cells_.emplace(std::lround(x / 4), std::lround(y / 4)).second; }
    Html path() const {
        std::string steps;
        for (const auto& [x, y] : cells_) steps += fmt::format("M{} {}h0", 4 * x, 4 * y);
        return markup("<path class='dots{}' d='{}'/>", {cells_.size() < 200 ? " few" : "", steps});
    }

private:
    std::set<std::pair<long, long>> cells_;
};

}  // namespace

Html distribution_card(const Standing& standing, const Series& times) {
    if (times.samples.empty() || standing.ranking.leaders.empty()) return {};
    const double winner_ms = standing.ranking.leaders.front().time_ms;
    const double baseline_ms = standing.ranking.baseline.value_or(Entry{}).time_ms;
    const Axis axis =
        Axis("time_ms", std::fmin(times.low, winner_ms), std::fmax(times.high, baseline_ms), true).padded();
    const double bins = std::clamp(std::ceil(2 * std::sqrt(times.samples.size())), 12.0, 60.0);
    std::vector<std::uint64_t> counts(static_cast<std::size_t>(bins));
    std::uint64_t near_best = 0;
    for (const auto& sample : times.samples) {
        ++counts[static_cast<std::size_t>(std::min(bins - 1, axis.fraction(sample.value) * bins))];
        near_best += sample.value <= 1.1 * times.low ? 1 : 0;
    }
    Plot plot(axis, Axis("configurations", 0, std::max(5.0, 1.15 * std::ranges::max(counts))));
    for (std::size_t k = 0; k < counts.size(); ++k) {
        if (counts[k] == 0) continue;
        const double from = axis.value_at(k / bins);
        const double to = axis.value_at((k + 1) / bins);
        const double top = std::min(plot.y(counts[k]), Plot::bottom - 1.5);
        plot.draw(svg_box(
            plot.x(from), top, plot.x(to) - plot.x(from) - 1, Plot::bottom - top, "bar",
            fmt::format("{} from {} to {} ms", count_text(counts[k]), number_text(from), number_text(to))));
    }
    if (!std::isnan(baseline_ms)) mark_time(plot, baseline_ms, "baseline", "baseline", Plot::top + 6);
    mark_time(plot, winner_ms, "winner", "winner", Plot::top - 13);
    return card("Distribution of times",
                fmt::format("{} of {} valid configurations came within 10% of the fastest.",
                            count_text(near_best), count_text(times.samples.size())),
                plot.svg("Histogram of times"));
}

Html best_so_far_card(const Campaign& campaign, const Series& series) {
    if (series.samples.empty()) return {};
    const bool by_clock = std::ranges::max_element(campaign.trials, {}, &Trial::finished_s)->finished_s > 0;
    const auto number = [&](const Trial& trial) {
        return static_cast<std::uint64_t>(&trial - campaign.trials.data() + 1);
    };
    const auto moment = [&](const Trial& trial) {
        return by_clock ? trial.finished_s : static_cast<double>(number(trial));
    };
    // A replaced row keeps its place, but has the later time.
    std::vector<Series::Sample> samples = series.samples;
    const auto sample_moment = [&](const Series::Sample& sample) { return moment(*sample.trial); };
    if (!std::ranges::is_sorted(samples, {}, sample_moment))
        std::ranges::stable_sort(samples, {}, sample_moment);
    const auto [first, last] = std::ranges::minmax_element(campaign.trials, {}, moment);
    Plot plot(Axis(by_clock ? "seconds of tuning" : "configurations tried", moment(*first), moment(*last)),
              Axis(series.objective.name, series.low, series.high, true).padded());

    const std::size_t stride = 1 + samples.size() / 1500;
    Scatter scatter;
    const Series::Sample* best = &samples.front();
    double x = plot.x(moment(*best->trial));
    Html line = markup("M{} {}", {x, plot.y(best->value)});
    for (std::size_t k = 0; k < samples.size(); ++k) {
        const Series::Sample& sample = samples[k];
        if (k % stride == 0) scatter.add(plot.x(moment(*sample.trial)), plot.y(sample.value));
        if (!series.is_better(sample.value, best->value)) continue;
        x = std::max(x, plot.x(moment(*sample.trial)));
        const double y = std::round(plot.y(sample.value));
        if (y != std::round(plot.y(best->value))) line += markup("H{}V{}", {x, y});
        best = &sample;
    }
    plot.draw(scatter.path());
    plot.draw(markup("<path class=line d='{}H{}'/><circle class=point cx={} cy={} r='4.5'/>",
                     {line, Plot::right, x, plot.y(best->value)}));
    return card("Best so far",
                fmt::format("The search's best came at configuration {} of {}{}.",
                            count_text(number(*best->trial)), count_text(campaign.trials.size()),
                            by_clock ? ", after " + duration_text(best->trial->finished_s) : ""),
                plot.svg("The best result as the search went on"));
}

Html importance_card(const CampaignRecord& campaign, const Series& series,
                     const std::vector<Effect>& effects) {
    constexpr std::size_t most_bars = 14;
    std::vector<Bar> bars;
    for (std::size_t k = 0; k < std::min(effects.size(), most_bars); ++k) {
        bars.push_back({campaign.parameters[effects[k].parameter].name, effects[k].share,
                        percent_text(effects[k].share)});
    }
    return card("Which parameters matter",
                fmt::format("The share of the variation in {} that each explains alone.",
                            label_text(series.objective.name)),
                bar_chart("Importance of each parameter", bars, Plot::height));
}

Html pareto_card(const Standing& standing, const Series& series) {
    if (standing.front.empty()) return {};
    const CampaignRecord& info = standing.campaign->info;
    const Series second(*standing.campaign, info.objectives[1]);
    const Judge judge(*standing.campaign, second.objective);
    Plot plot(Axis(series.objective.name, series.low, series.high, true).padded(),
              Axis(second.objective.name, second.low, second.high, true).padded());
    Scatter others;
    for (const auto& [trial, value] : series.samples) {
        const double other = judge.value(*trial);
        if (!std::isnan(other)) others.add(plot.x(value), plot.y(other));
    }
    Scatter drawn;
    Html line;
    Html points;
    for (const Entry& entry : standing.front) {
        const double x = plot.x(entry.value);
        const double y = plot.y(judge.value(*entry.trial));
        if (!drawn.add(x, y)) continue;
        line += markup(line.empty() ? "M{} {}" : "H{}V{}", {x, y});
        const bool with_tip = points.source().size() < 30'000;
        points +=
            markup("<circle class=point cx={} cy={} r=4><title>{}</title></circle>",
                   {x, y, with_tip ? shortened(configuration_text(info, entry.trial->point), 300) : ""});
    }
    plot.draw(others.path());
    if (info.objectives.size() == 2) plot.draw(markup("<path class=line d='{}'/>", {line}));
    plot.draw(points);
    return card(
        "Pareto front",
        fmt::format("{} that no other beats in {} objectives.",
                    counted(standing.front.size(), "configuration"),
                    info.objectives.size() == 2 ? "both" : fmt::format("all {}", info.objectives.size())),
        plot.svg("The first two objectives against each other"));
}

}  // namespace tutti::detail
