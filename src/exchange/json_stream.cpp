#include "exchange/json_stream.h"

#include <cmath>
#include <istream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/error.h"
#include "core/measurement.h"
#include "exchange/json_source.h"

namespace tutti::exchange {
namespace {

constexpr std::size_t most_depth = 64;
constexpr std::size_t most_members = 10'000;  ///< Members are looked up one by one.
constexpr std::size_t most_row_values = 1'000'000;

/// Builds the document from the parser's events, and hands over each row as it closes.
class TreeBuilder {
public:
    using OnRow = std::function<void(const Json&, const Json&)>;
    TreeBuilder(JsonSource& source, const OnRow& on_row) : source_(source), on_row_(on_row) {}

    bool null() { return add({}); }
    bool boolean(bool flag) { return add_scalar(flag); }
    bool number_integer(std::int64_t number) { return add_scalar(number); }
    bool number_unsigned(std::uint64_t number) {
        return number > INT64_MAX ? add_scalar(static_cast<double>(number))
                                  : add_scalar(static_cast<std::int64_t>(number));
    }
    bool number_float(double number, const std::string&) { return add_scalar(number); }
    bool string(std::string& text) { return add_scalar(text); }
    bool binary(nlohmann::json::binary_t&) { return false; }
    bool key(std::string& name) {
        if (open_.back()->items.size() == most_members)
            throw InputError("an object has more members than the limit of 10,000");
        key_ = name;
        return true;
    }
    bool start_object(std::size_t) { return open(Json::Kind::object); }
    bool start_array(std::size_t) { return open(Json::Kind::array); }
    bool end_object() { return close(); }
    bool end_array() { return close(); }

    bool parse_error(std::size_t, const std::string&, const nlohmann::json::exception& error) {
        const bool after_table =
            open_.size() == 1 && !open_[0]->items.empty() && is_table(open_[0]->items.back());
        if (source_.exhausted() && (in_table() || after_table)) {
            document.cut_off = true;
            document.lost_row = open_.size() > 2;
            if (document.lost_row) open_[1]->items.clear();
            return false;
        }
        std::string_view cause = error.what();
        cause.remove_prefix(cause.find(']') + 2);
        throw InputError("it is neither tutti results nor valid JSON: " +
                         std::string(cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 200))));
    }

    Document document;

private:
    static bool is_table(const Json& json) {
        return json.key == "cache" || json.key == "results" || json.key == "Results";
    }
    bool in_table() const { return open_.size() >= 2 && is_table(*open_[1]); }

    Json& place(Json json) {
        if (++values_ > most_row_values)
            throw InputError("one result or the header has over a million values");
        json.key = std::exchange(key_, {});
        return open_.empty() ? document.header = std::move(json)
                             : open_.back()->items.emplace_back(std::move(json));
    }
    bool add_scalar(Value value) { return add({.kind = Json::Kind::scalar, .scalar = std::move(value)}); }
    bool add(Json json) {
        place(std::move(json));
        return hand_over();
    }
    bool open(Json::Kind kind) {
        if (open_.size() == most_depth) throw InputError("it is nested deeper than the limit of 64");
        open_.push_back(&place({.kind = kind}));
        return true;
    }
    bool close() {
        open_.pop_back();
        return hand_over();
    }
    bool hand_over() {
        if (open_.size() != 2 || !in_table()) return true;
        on_row_(document.header, open_[1]->items.back());
        open_[1]->items.clear();
        source_.mark_row();
        values_ = 0;
        return true;
    }

    JsonSource& source_;
    const OnRow& on_row_;
    std::vector<Json*> open_;
    std::string key_;
    std::size_t values_ = 0;
};

}  // namespace

const Json& Json::operator[](std::string_view name) const {
    static const Json absent;
    const auto found = std::ranges::find(items, name, &Json::key);
    return kind != Kind::object || found == items.end() ? absent : *found;
}

double Json::number() const {
    if (is_text()) {
        std::istringstream words(text());
        double spelled = 0;
        return words >> spelled && (words >> std::ws).eof() ? spelled : not_measured;
    }
    return kind == Kind::scalar ? to_number(scalar).value_or(not_measured) : not_measured;
}

Value Json::value() const {
    if (kind == Kind::scalar) return scalar;
    if (kind == Kind::null) return std::string("None");
    std::string list;
    for (const Json& item : items) {
        list += (list.empty() ? "" : ", ") + (item.key.empty() ? "" : item.key + ": ") +
                python_text(item.value());
    }
    return "[" + list + "]";
}

Document stream_json(const std::string& path, const std::function<void(const Json&, const Json&)>& on_row) {
    JsonSource source(path);
    std::istream stream(&source);
    TreeBuilder builder(source, on_row);
    nlohmann::json::sax_parse(stream, &builder);
    return std::move(builder.document);
}

std::string to_json(const Value& value) {
    if (const auto* text = std::get_if<std::string>(&value)) {
        return nlohmann::json(*text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    }
    return std::isfinite(to_number(value).value_or(0)) ? to_text(value) : "null";
}

std::string python_text(const Value& value) {
    const auto* flag = std::get_if<bool>(&value);
    if (flag == nullptr) return to_text(value);
    return *flag ? "True" : "False";
}

}  // namespace tutti::exchange
