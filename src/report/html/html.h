#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.h"
#include "report/text.h"

namespace tutti::detail {

/// Markup. Text becomes Html only by being escaped, so nothing that a user wrote can be taken for a tag.
class Html {
public:
    Html() = default;
    Html(std::string_view text);
    Html(const std::string& text) : Html(std::string_view(text)) {}
    Html(const char* text) : Html(std::string_view(text)) {}
    /// A coordinate, to one decimal.
    Html(double number);

    /// `pattern` is our own markup. Each {} in it takes the next part.
    friend Html markup(const char* pattern, std::initializer_list<Html> parts);

    Html& operator+=(const Html& more) {
        source_ += more.source_;
        return *this;
    }
    const std::string& source() const { return source_; }
    bool empty() const { return source_.empty(); }

private:
    std::string source_;
};

Html markup(const char* pattern, std::initializer_list<Html> parts = {});

/// A name or value, cut to a length that a table can show.
std::string label_text(std::string_view text);
/// A titled box; nothing if `body` is empty.
Html card(const std::string& title, const std::string& note, const Html& body, bool wide = false);
/// `rows` are <tr> elements, each on a line. A click on a heading sorts them.
Html sortable_table(const Row& headings, const Html& rows);
/// The first row holds the headings.
Html sortable_table(const std::vector<Row>& rows);
/// A large figure with a label and a note.
Html tile(const std::string& label, const std::string& figure, const std::string& note);
/// name=value for each.
Html chips(const NamedValues& values);

}  // namespace tutti::detail
