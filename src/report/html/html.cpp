#include "report/html/html.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tutti::detail {

Html::Html(std::string_view text) {
    for (const char character : valid_utf8(text)) {
        if (std::string_view("<>&\"'").find(character) != std::string_view::npos) {
            source_ += fmt::format("&#{};", static_cast<int>(character));
        } else {
            const bool is_control =
                static_cast<unsigned char>(character) < ' ' && character != '\n' && character != '\t';
            source_ += is_control ? ' ' : character;
        }
    }
}

Html::Html(double number) : source_(fmt::format("{}", std::round(number * 10) / 10)) {}

Html markup(const char* pattern, std::initializer_list<Html> parts) {
    Html result;
    std::string_view rest = pattern;
    for (const Html& part : parts) {
        const std::size_t gap = rest.find("{}");
        result.source_.append(rest.substr(0, gap)).append(part.source_);
        rest = rest.substr(std::min(gap, rest.size()) + 2);
    }
    result.source_ += rest;
    return result;
}

std::string label_text(std::string_view text) { return shortened(text, 100); }

Html card(const std::string& title, const std::string& note, const Html& body, bool wide) {
    if (body.empty()) return {};
    return markup("<figure class='card{}'><figcaption><h3>{}</h3><p>{}</p></figcaption>{}</figure>\n",
                  {wide ? " wide" : "", title, note, body});
}

Html sortable_table(const Row& headings, const Html& rows) {
    Html head;
    for (const std::string& heading : headings)
        head += markup("<th><button>{}</button></th>", {label_text(heading)});
    // A box that scrolls hides rows, so only a long table gets one.
    constexpr std::ptrdiff_t most_rows_whole = 30;
    const bool is_short = std::ranges::count(rows.source(), '\n') <= most_rows_whole;
    return markup(
        "<div class='scroll{}'><table "
        "class=sortable><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>",
        {is_short ? " whole" : "", head, rows});
}

Html sortable_table(const std::vector<Row>& rows) {
    Html body;
    for (std::size_t k = 1; k < rows.size(); ++k) {
        Html cells;
        for (const std::string& cell : rows[k]) cells += markup("<td>{}</td>", {label_text(cell)});
        body += markup("<tr>{}</tr>\n", {cells});
    }
    return body.empty() ? Html() : sortable_table(rows.front(), body);
}

Html tile(const std::string& label, const std::string& figure, const std::string& note) {
    return markup("<div class=tile><span>{}</span><b>{}</b><small>{}</small></div>", {label, figure, note});
}

Html chips(const NamedValues& values) {
    Html all;
    for (const auto& [name, value] : values) {
        all += markup("<code>{}=<b>{}</b></code> ", {label_text(name), label_text(to_text(value))});
    }
    return markup("<div class=chips>{}</div>", {all});
}

}  // namespace tutti::detail
