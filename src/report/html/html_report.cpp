#include "report/html/html_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/analysis/time_use.h"
#include "report/html/charts.h"
#include "report/html/plot.h"
#include "report/text/evidence.h"
#include "report/text/job_status.h"

namespace tutti::detail {

extern const char* const report_style;
extern const char* const report_script;

namespace {

constexpr std::size_t leaders_shown = 25;
// With the timeline and the job's text, which have bounds of their own, these keep the page under 5 MB.
constexpr std::size_t winners_bytes = 600'000;
constexpr std::size_t portability_bytes = 300'000;
constexpr std::size_t campaigns_bytes = 2'500'000;
constexpr std::size_t device_rows = 2'000;

/// The parts, for as long as they fit.
struct Bounded {
    Bounded(std::size_t count, std::size_t bytes, const std::function<Html(std::size_t)>& part)
        : total(count) {
        for (; shown < count; ++shown) {
            const Html next = part(shown);
            if (html.source().size() + next.source().size() > bytes) break;
            html += next;
        }
    }

    Html notice(const char* what) const {
        if (shown == total) return {};
        return markup(
            "<p class=notice>Showing {} of {} {}. Choose others with <code>--device</code>, "
            "<code>--problem</code> or <code>--campaign</code>.</p>",
            {count_text(shown), count_text(total), what});
    }

    Html html;
    std::size_t shown = 0;
    std::size_t total;
};

Html winner_row(const Standing& standing, bool has_section) {
    const CampaignRecord& info = standing.campaign->info;
    const Ranking& ranking = standing.ranking;
    const Entry winner = ranking.leaders.empty() ? Entry{} : ranking.leaders.front();
    const Gain& gain = ranking.gain;
    std::string gain_cell = gain_figure(ranking);
    if (gain.verdict != Gain::Verdict::none && !std::isnan(gain.ratio))
        gain_cell += " (" + gain_interval_text(gain) + ")";
    Html basis = name_of(ranking.basis);
    if (!weaknesses(info).empty())
        basis += markup(" <span class=status>{}</span>",
                        {is_unverified(info) ? "not verified" : "weak verification"});
    if (!caution_text(standing).empty()) basis += markup(" <span class=status>caution</span>");
    const Html model = label_text(model_text(info.model));
    return markup(
        "<tr><td>{}</td><td>{}</td><td><b>{}</b></td><td>{}</td><td>{}</td><td>{}</td><td "
        "class=wrap>{}</td></tr>\n",
        {has_section ? markup("<a href='#c{}'>{}</a>", {std::to_string(info.id), model}) : model,
         label_text(problem_text(info)), number_text(winner.time_ms), interval_text(winner), gain_cell, basis,
         winner.trial != nullptr ? chips(values_at(info.parameters, winner.trial->point))
                                 : "no valid configuration"});
}

Html winners_card(const std::vector<Standing>& standings, std::size_t with_section) {
    if (standings.size() < 2) return {};
    const Bounded rows(standings.size(), winners_bytes,
                       [&](std::size_t k) { return winner_row(standings[k], k < with_section); });
    Html body = sortable_table(
        {"device", "problem", "time_ms", "95% interval", "gain", "basis", "configuration"}, rows.html);
    return card("Winners", "One for each device model and problem.", body += rows.notice("winners"), true);
}

Html loss_cell(double loss, const std::string& text) {
    // The last shade starts near twice the model's best time.
    return markup("<td class='loss {}'>{}</td>", {std::isnan(loss) ? "" : shade(std::log2(1 + loss)), text});
}

Html portability_row(const std::string& label, const PortableRow& row) {
    Html cells;
    for (const ModelLoss& transfer : row.transfers)
        cells += loss_cell(transfer.loss, transfer_text(transfer));
    cells += loss_cell(row.worst_loss, std::isnan(row.worst_loss) ? "-" : "+" + percent_text(row.worst_loss));
    return markup("<tr><td title='{}'>{}</td>{}</tr>\n",
                  {shortened(to_text(row.parameters), 300), label_text(label), cells});
}

Html portability_card(const Portability& portability) {
    Row headings{"configuration"};
    Html rows;
    for (std::size_t k = 0; k < portability.models.size(); ++k) {
        const std::string model = model_text(portability.models[k]->info.model);
        headings.push_back("on " + model);
        rows += portability_row("Winner on " + model, portability.winners[k]);
    }
    headings.emplace_back("worst case");
    Html choice = markup("<p class=notice>No configuration was found valid on every model.</p>");
    if (portability.choice) {
        rows += portability_row("Portable choice", *portability.choice);
        choice = chips(portability.choice->parameters);
    }
    const std::string problem = label_text(problem_text(portability.models.front()->info));
    return card("Portability" + (problem.empty() ? "" : ", " + problem),
                fmt::format("The loss against each model's own best ({}). The portable choice, below, has "
                            "the smallest worst case.",
                            name_of(portability.basis)),
                sortable_table(headings, rows) += choice, true);
}

Html phases_card(const Results& results) {
    const TimeUse use = time_use(results);
    if (!(use.compile_s + use.device_work_s() > 0)) return {};
    std::vector<Bar> bars{{"compiling", use.compile_s},
                          {"setting up", use.setup_s},
                          {"verifying", use.verify_s},
                          {"timing", use.benchmark_s}};
    for (Bar& bar : bars) bar.note = duration_text(bar.value);
    return card("Where the time went", "Summed over all compile slots and devices.",
                bar_chart("Time by phase", bars, 140));
}

Html facts_card(const Results& results) {
    std::vector<Row> facts = job_facts(results);
    if (!results.runs.empty()) {
        for (const auto& [key, value] : results.runs.back().environment) facts.push_back({key, value});
    }
    const Bounded list(facts.size(), 50'000, [&](std::size_t k) {
        return markup("<dt>{}</dt><dd>{}</dd>", {label_text(facts[k][0]), shortened(facts[k][1], 400)});
    });
    return card("Facts", "", facts.empty() ? Html() : markup("<dl class=scroll>{}</dl>", {list.html}));
}

Html job_section(const Results& results) {
    std::vector<Row> devices = device_table(results);
    devices.resize(std::min(devices.size(), device_rows + 1));
    Html cards = timeline_card(results);
    cards += card("Devices",
                  "Drift is the latest time of a reference configuration against the model's usual one.",
                  sortable_table(devices), true);
    cards += phases_card(results);
    cards += facts_card(results);
    if (!results.job.text.empty()) {
        cards += card("Job file", label_text(results.job.path),
                      markup("<pre class=scroll>{}</pre>", {shortened(results.job.text, 30'000)}), true);
    }
    return markup("<section><h2>The job</h2><div class=cards>{}</div></section>\n", {cards});
}

std::string subtitle(const Results& results, const Campaigns& campaigns) {
    std::uint64_t tried = 0;
    for (const Campaign* campaign : campaigns) tried += campaign->trials.size();
    std::vector<std::string> parts{counted(tried, "configuration"),
                                   counted(by_model(campaigns).size(), "device model"),
                                   counted(by_problem(campaigns).size(), "problem")};
    if (!results.runs.empty()) {
        parts.push_back(duration_text(clock_end(results)));
        if (results.runs.back().state != RunRecord::State::done) parts.emplace_back("not finished");
    }
    return joined(parts, " · ");
}

}  // namespace

std::string html_report(const Results& results, const Campaigns& campaigns) {
    std::vector<Standing> standings;
    standings.reserve(campaigns.size());
    for (const Campaign* campaign : campaigns)
        standings.push_back(standing_of(*campaign, {.top = leaders_shown}));
    const Bounded sections(standings.size(), campaigns_bytes,
                           [&](std::size_t k) { return campaign_section(results, standings[k], k == 0); });
    const std::vector<Portability> portable = portabilities(campaigns);
    const Bounded tables(portable.size(), portability_bytes,
                         [&](std::size_t k) { return portability_card(portable[k]); });
    const Html portability =
        portable.size() > 2
            ? markup(
                  "<details class=wide><summary><h2>Portability</h2><span>{}</span></summary><div "
                  "class=cards>{}</div>{}</details>",
                  {counted(portable.size(), "problem"), tables.html, tables.notice("problems")})
            : Html(tables.html) += tables.notice("problems");
    const std::string title =
        results.job.kernel_name.empty() ? "Tuning results" : label_text(results.job.kernel_name);
    return markup(R"(<!doctype html>
<html lang=en><head><meta charset=utf-8>
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name=viewport content="width=device-width, initial-scale=1">
<title>{} · tutti</title><style>{}</style></head>
<body><header><span>tutti report</span><h1>{}</h1><p>{}</p></header>
<main><div class=cards>{}{}</div>{}{}{}</main>
<script>{}</script></body></html>
)",
                  {title, markup(report_style), title, subtitle(results, campaigns),
                   winners_card(standings, sections.shown), portability, sections.html,
                   sections.notice("campaigns in detail"), job_section(results), markup(report_script)})
        .source();
}

}  // namespace tutti::detail
