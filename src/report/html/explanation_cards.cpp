#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/html/charts.h"
#include "report/html/plot.h"

namespace tutti::detail {
namespace {

Html roofline_card(const Explanation& explanation) {
    const Load& own = explanation.rivals.front().load;
    const double bandwidth = Peaks(explanation.standing->campaign->info).gb_per_s;
    const double ridge = own.roof_gflops / bandwidth;
    if (!(ridge > 0 && own.gflops > 0 && own.intensity() > 0)) return {};
    // A kernel whose data stays in the cache would stretch the axis without end.
    const auto intensity_of = [&](const Load& load) { return std::min(load.intensity(), 300 * ridge); };
    std::vector<const Rival*> shown;
    double left = ridge / 10;
    double right = ridge * 10;
    double slowest = own.roof_gflops;
    double fastest = own.roof_gflops;
    for (const Rival& rival : explanation.rivals) {
        const Load& load = rival.load;
        if (load.is_counted != own.is_counted || !(load.gflops > 0 && load.intensity() > 0)) continue;
        shown.insert(shown.begin(), &rival);  // The winner is drawn last.
        left = std::min(left, intensity_of(load) / 2);
        right = std::max(right, intensity_of(load) * 2);
        slowest = std::min(slowest, load.gflops);
        fastest = std::max(fastest, load.gflops);
    }
    Plot plot(Axis("FLOP per byte", left, right, true),
              Axis("TFLOP/s", std::min(slowest / 2, left * bandwidth) / 1e3, 2 * fastest / 1e3, true));
    const auto height_of = [&](double gflops) { return plot.y(gflops / 1e3); };
    const double roof = height_of(own.roof_gflops);
    plot.draw(markup("<path class=roof d='M{} {}L{} {}H{}'/>",
                     {Plot::left, height_of(left * bandwidth), plot.x(ridge), roof, Plot::right}));
    plot.draw(svg_text(Plot::right, roof - 9, "end strong",
                       fmt::format("{} {} GFLOP/s", own.roof_name, number_text(own.roof_gflops))));
    plot.draw(svg_text(Plot::left + 8, Plot::top + 6, "start strong",
                       fmt::format("slope {} GB/s", number_text(bandwidth))));
    for (const Rival* rival : shown) {
        const bool is_winner = rival == &explanation.rivals.front();
        const bool is_named = is_winner || rival == explanation.baseline();
        const double x = plot.x(intensity_of(rival->load));
        const double y = height_of(rival->load.gflops);
        const bool on_left = x > Plot::right - 100;
        // Both lie under the roof, and may lie together.
        const Html name = svg_text(x + (on_left ? -10 : 10), y + (is_winner ? 8 : 24),
                                   on_left ? "end" : "start", rival->label);
        plot.draw(markup("<g class='{}'><circle class=spot cx={} cy={} r={}><title>{}</title></circle>{}</g>",
                         {is_named ? rival->label : "rival", x, y, is_named ? 5.0 : 3.5,
                          fmt::format("{}: {} GFLOP/s and {} GB/s", rival->label,
                                      number_text(rival->load.gflops), number_text(rival->load.gb_per_s)),
                          is_named ? name : Html()}));
    }
    return card("Roofline",
                own.is_counted ? "The measured peaks, and the DRAM traffic that the counters saw."
                               : "The measured peaks, and an estimate of the traffic.",
                plot.svg("Arithmetic rate against operations per byte"));
}

Html usage_card(const Load& load) {
    std::vector<Bar> bars;
    for (const Usage& usage : load.usages) {
        if (load.is_counted && usage.share >= 0.005)
            bars.push_back({usage.name, usage.share, percent_text(usage.share)});
    }
    std::ranges::stable_sort(bars, std::greater<>(), &Bar::value);
    return card("What the winner keeps busy", "The share of each part's peak.",
                bar_chart("Use of each part of the device", bars, Plot::height, 1));
}

}  // namespace

Html explanation_cards(const Explanation& explanation) {
    if (explanation.rivals.empty()) return {};
    Html facts;
    for (const Row& finding : findings(explanation))
        facts += markup("<dt>{}</dt><dd>{}</dd>", {finding[0], shortened(finding[1], 1000)});
    const std::vector<Row> rows = rivals_table(explanation);
    Html table;
    for (const Row& row : rows) {
        Html cells;
        for (const std::string& cell : row)
            cells += markup(&row == &rows.front() ? "<th>{}</th>" : "<td>{}</td>", {label_text(cell)});
        table += markup("<tr>{}</tr>\n", {cells});
    }
    Html cards =
        card("Why the winner wins", "", facts.empty() ? Html() : markup("<dl>{}</dl>", {facts}), true);
    cards += roofline_card(explanation);
    cards += usage_card(explanation.rivals.front().load);
    return cards +=
           card("Side by side", "",
                markup("<div class='scroll whole'><table class=rivals>{}</table></div>", {table}), true);
}

}  // namespace tutti::detail
