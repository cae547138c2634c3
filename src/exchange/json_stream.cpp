#include "exchange/json_stream.h"

#include <cmath>
#include <istream>
#include <sstream>
#include <vector>

#include "core/error.h"
#include "core/measurement.h"
#include "exchange/json_source.h"

namespace tutti::detail::exchange {
namespace {

constexpr std::size_t most_depth = 64;
constexpr std::size_t most_members = 10'000;  ///< Members are looked up one by one.
constexpr std::size_t most_row_values = 1'000'000;

/// Unlike the object's own insertion, this neither searches it nor copies its members when it grows.
Json& append_member(Json::object_t& members, std::string key, Json value) {
    if (members.size() == members.capacity()) {
        Json::object_t grown;
        grown.reserve(4 * members.size() + 4);
        for (auto& [name, held] : members) grown.emplace_back(name, std::move(held));
        members.swap(grown);
    }
    return members.emplace_back(std::move(key), std::move(value)).second;
}

/// Builds the document from the parser's events within our limits, and hands over each row as it closes.
class TreeBuilder {
public:
    using OnRow = std::function<void(const Json&, const Json&)>;
    TreeBuilder(JsonSource& source, const OnRow& on_row) : source_(source), on_row_(on_row) {}

    bool null() { return add(nullptr); }
    bool boolean(bool flag) { return add(flag); }
    bool number_integer(std::int64_t number) { return add(number); }
    bool number_unsigned(std::uint64_t number) {
        return number > INT64_MAX ? add(static_cast<double>(number)) : add(static_cast<std::int64_t>(number));
    }
    bool number_float(double number, const std::string&) { return add(number); }
    bool string(std::string& text) { return add(text); }
    bool binary(Json::binary_t&) { return false; }
    bool key(std::string& name) {
        if (open_.back()->size() == most_members)
            throw InputError("an object has more members than the limit of 10,000");
        key_ = name;
        return true;
    }
    bool start_object(std::size_t) { return open(Json::object()); }
    bool start_array(std::size_t) { return open(Json::array()); }
    bool end_object() { return close(); }
    bool end_array() { return close(); }

    bool parse_error(std::size_t, const std::string&, const Json::exception& error) {
        if (source_.exhausted() && !open_.empty() && table_is_last_) {
            document.cut_off = true;
            document.lost_row = open_.size() > 2;
            if (document.lost_row) open_[1]->clear();
            return false;
        }
        std::string_view cause = error.what();
        cause.remove_prefix(cause.find(']') + 2);
        throw InputError("it is neither tutti results nor valid JSON: " +
                         std::string(cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 200))));
    }

    Document document;

private:
    Json& place(Json json) {
        if (++values_ > most_row_values)
            throw InputError("one result or the header has over a million values");
        std::string key = std::exchange(key_, {});
        if (open_.empty()) return document.header = std::move(json);
        if (open_.size() == 1) table_is_last_ = key == "cache" || key == "results" || key == "Results";
        Json& parent = *open_.back();
        if (parent.is_array()) return parent.emplace_back(std::move(json));
        return append_member(parent.get_ref<Json::object_t&>(), std::move(key), std::move(json));
    }
    bool add(Json json) {
        place(std::move(json));
        return hand_over();
    }
    bool open(Json empty) {
        if (open_.size() == most_depth) throw InputError("it is nested deeper than the limit of 64");
        open_.push_back(&place(std::move(empty)));
        return true;
    }
    bool close() {
        open_.pop_back();
        return hand_over();
    }
    bool hand_over() {
        if (open_.size() != 2 || !table_is_last_) return true;
        on_row_(document.header, open_[1]->back());
        open_[1]->clear();
        source_.mark_row();
        values_ = 0;
        return true;
    }

    JsonSource& source_;
    const OnRow& on_row_;
    std::vector<Json*> open_;
    std::string key_;
    bool table_is_last_ = false;  ///< Among the document's members so far.
    std::size_t values_ = 0;
};

}  // namespace

const Json& member(const Json& object, std::string_view name) {
    static const Json absent;
    if (!object.is_object()) return absent;
    for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
        if (key == name) return value;
    }
    return absent;
}

const Json& items_of(const Json& json) {
    static const Json none = Json::array();
    return json.is_structured() ? json : none;
}

std::string text_of(const Json& json) { return json.is_string() ? json.get<std::string>() : ""; }

double number_of(const Json& json) {
    if (json.is_string()) {
        std::istringstream words(text_of(json));
        double spelled = 0;
        return words >> spelled && (words >> std::ws).eof() ? spelled : not_measured;
    }
    if (json.is_boolean()) return json.get<bool>() ? 1 : 0;
    return json.is_number() ? json.get<double>() : not_measured;
}

Value value_of(const Json& json) {
    if (json.is_boolean()) return json.get<bool>();
    if (json.is_number_integer()) return json.get<std::int64_t>();
    if (json.is_number()) return json.get<double>();
    if (json.is_string()) return text_of(json);
    if (json.is_null()) return std::string("None");
    std::string list;
    for (const auto& item : json.items()) {
        if (!list.empty()) list += ", ";
        if (json.is_object() && !item.key().empty()) list += item.key() + ": ";
        list += python_text(value_of(item.value()));
    }
    return "[" + list + "]";
}

Document stream_json(const std::string& path, const std::function<void(const Json&, const Json&)>& on_row) {
    JsonSource source(path);
    std::istream stream(&source);
    TreeBuilder builder(source, on_row);
    Json::sax_parse(stream, &builder);
    return std::move(builder.document);
}

std::string to_json(const Value& value) {
    if (const auto* text = std::get_if<std::string>(&value)) {
        return Json(*text).dump(-1, ' ', true, Json::error_handler_t::replace);
    }
    return std::isfinite(to_number(value).value_or(0)) ? to_text(value) : "null";
}

std::string python_text(const Value& value) {
    const auto* flag = std::get_if<bool>(&value);
    if (flag == nullptr) return to_text(value);
    return *flag ? "True" : "False";
}

}  // namespace tutti::detail::exchange
