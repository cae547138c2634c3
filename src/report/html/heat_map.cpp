#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/html/charts.h"
#include "report/html/plot.h"

namespace tutti::detail {
namespace {

/// One side of the map. Where there are more values than cells, neighbours share a cell.
struct HeatSide {
    std::string name;
    std::size_t parameter = 0;
    std::vector<std::string> labels{""};
    std::vector<std::size_t> cell_of_value;

    std::size_t cell(const Trial& trial) const {
        return cell_of_value.empty() ? 0 : cell_of_value[trial.point[parameter]];
    }
    std::string setting(std::size_t k) const { return name.empty() ? "" : name + "=" + labels[k] + " "; }
};

HeatSide heat_side(const CampaignRecord& campaign, const Effect& effect, std::size_t most_cells) {
    const Parameter& parameter = campaign.parameters[effect.parameter];
    HeatSide side{shortened(parameter.name, 32),
                  effect.parameter,
                  {},
                  std::vector<std::size_t>(parameter.values.size())};
    const std::size_t count = effect.levels.size();
    const std::size_t per_cell = (count + most_cells - 1) / most_cells;
    const auto text = [&](std::size_t k) {
        return shortened(to_text(parameter.values[effect.levels[k]]), 24);
    };
    for (std::size_t k = 0; k < count; ++k) {
        side.cell_of_value[effect.levels[k]] = k / per_cell;
        const std::size_t last = std::min(k + per_cell, count) - 1;
        if (k % per_cell == 0) side.labels.push_back(last == k ? text(k) : text(k) + "–" + text(last));
    }
    return side;
}

std::string factor_text(double factor) { return fmt::format("{:.{}f}", factor, factor < 9.95 ? 1 : 0); }

constexpr double heat_left = 104;
constexpr double heat_bottom = Plot::height - 48;

Html heat_labels(const HeatSide& across, const HeatSide& up, double cell_width, double cell_height) {
    constexpr double letter_width = 9.5;
    Html labels = svg_text((heat_left + Plot::width) / 2, Plot::height - 6, "middle strong", across.name);
    labels += markup("<g transform='rotate(-90)'>{}</g>",
                     {svg_text(-heat_bottom / 2, 12, "middle strong", up.name)});
    const std::size_t longest =
        std::min<std::size_t>(16, std::ranges::max(across.labels, {}, &std::string::size).size());
    const auto every = static_cast<std::size_t>(std::ceil((longest + 1) * letter_width / cell_width));
    for (std::size_t k = 0; k < across.labels.size(); k += every) {
        labels += svg_text(heat_left + (k + 0.5) * cell_width, heat_bottom + 17, "middle",
                           shortened(across.labels[k], 16));
    }
    for (std::size_t k = 0; k < up.labels.size(); ++k) {
        labels += svg_text(heat_left - 7, heat_bottom - (k + 0.5) * cell_height + 4, "end",
                           shortened(up.labels[k], 7));
    }
    return labels;
}

}  // namespace

Html heat_map_card(const CampaignRecord& campaign, const Series& series, const std::vector<Effect>& effects) {
    if (effects.empty()) return {};
    const std::size_t wider =
        effects.size() > 1 && effects[1].levels.size() > effects[0].levels.size() ? 1 : 0;
    const HeatSide across = heat_side(campaign, effects[wider], 16);
    const HeatSide up = effects.size() > 1 ? heat_side(campaign, effects[1 - wider], 12) : HeatSide();
    const std::size_t columns = across.labels.size();
    std::vector<double> cells(columns * up.labels.size(), not_measured);
    for (const auto& [trial, value] : series.samples) {
        double& cell = cells[up.cell(*trial) * columns + across.cell(*trial)];
        if (std::isnan(cell) || series.is_better(value, cell)) cell = value;
    }
    const bool as_factor = series.low > 0;
    const auto distance = [&](double value) {
        return std::abs(as_factor ? std::log(value / series.best()) : value - series.best());
    };
    double furthest = 0;
    for (const double cell : cells) furthest = std::fmax(furthest, distance(cell));

    const double width = (Plot::width - heat_left) / static_cast<double>(columns);
    const double height = heat_bottom / static_cast<double>(up.labels.size());
    Html shapes = heat_labels(across, up, width, height);
    for (std::size_t k = 0; k < cells.size(); ++k) {
        const std::size_t column = k % columns;
        const std::size_t row = k / columns;
        const double x = heat_left + column * width;
        const double y = heat_bottom - (row + 1) * height;
        const bool is_known = !std::isnan(cells[k]);
        const std::string tip = across.setting(column) + up.setting(row) +
                                (is_known ? "gave " + number_text(cells[k]) : "has no valid result");
        Html cell = svg_box(x, y, width - 1.5, height - 1.5, cells[k] == series.best() ? "top" : "", tip);
        if (is_known && (as_factor || width > 70)) {
            cell += svg_text(x + width / 2 - 1, y + height / 2 + 4, "middle",
                             as_factor ? factor_text(std::exp(distance(cells[k]))) : number_text(cells[k]));
        }
        shapes +=
            markup("<g class='cell {}'>{}</g>", {is_known ? shade(distance(cells[k]) / furthest) : "", cell});
    }
    return card(effects.size() > 1 ? "The two that matter most" : "The one that varies",
                fmt::format("The best {} in each cell{}.", label_text(series.objective.name),
                            as_factor ? ", as a factor off the overall best" : ""),
                svg_of(Plot::width, Plot::height, "Heat map", shapes));
}

}  // namespace tutti::detail
