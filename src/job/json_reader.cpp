#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "job/document.h"

namespace tutti::detail {
namespace {

/// Builds nodes from nlohmann's events. Those carry no position, so lines come from the stream's.
class JsonEvents {
public:
    using Json = nlohmann::json;

    JsonEvents(std::string_view text, const std::string& path)
        : text_(text), stream_{std::string(text)}, origin_{path, 1} {}

    Node parse() {
        Json::sax_parse(stream_, this, Json::input_format_t::json, true, /*ignore_comments=*/true);
        if (file_.children.empty()) fail_at(origin_, "the file holds only null");
        file_.children.front().origin.line = 0;
        return std::move(file_.children.front());
    }

    bool null() {
        if (open_.size() > 1 && open_.back().node->is_list()) fail_at(here(), "a list holds null");
        return true;
    }
    bool boolean(bool flag) { return add(flag); }
    bool number_integer(std::int64_t number) { return add(number); }
    bool number_unsigned(std::uint64_t number) {
        if (number > std::numeric_limits<std::int64_t>::max()) fail_at(here(), "an integer is past 2**63");
        return add(static_cast<std::int64_t>(number));
    }
    bool number_float(double number, const std::string& /*spelling*/) { return add(number); }
    bool string(std::string& text) { return add(std::move(text)); }
    static bool binary(Json::binary_t& /*bytes*/) { return false; }
    bool start_object(std::size_t /*size*/) { return open(Node::Kind::table); }
    bool start_array(std::size_t /*size*/) { return open(Node::Kind::list); }
    bool end_object() { return close(); }
    bool end_array() { return close(); }
    bool key(std::string& name) {
        if (!open_.back().keys.insert(name).second) fail_at(here(), fmt::format("'{}' is given twice", name));
        key_ = name;
        return true;
    }
    bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& error) {
        const std::string_view message = error.what();
        const std::size_t colon = message.find(": ");
        const std::string_view cause = colon == std::string_view::npos ? message : message.substr(colon + 2);
        fail_at(here(), fmt::format("not valid JSON: {:.200}", cause));
    }

private:
    struct OpenNode {
        Node* node;
        std::set<std::string> keys;
    };

    const Origin& here() {
        const auto read =
            static_cast<std::size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
        // A number ends only once the next character, perhaps a line end, has been read.
        for (; counted_ + 1 < read; ++counted_) origin_.line += text_[counted_] == '\n' ? 1 : 0;
        return origin_;
    }
    bool add(Value value) {
        open_.back().node->add(key_, std::move(value), here());
        return true;
    }
    bool open(Node::Kind kind) {
        if (open_.size() > max_job_nesting) {
            fail_at(here(), fmt::format("nested deeper than the limit of {}", max_job_nesting));
        }
        open_.push_back({&open_.back().node->add(kind, key_, here()), {}});
        return true;
    }
    bool close() {
        open_.pop_back();
        return true;
    }

    std::string_view text_;
    std::istringstream stream_;
    Origin origin_;
    std::size_t counted_ = 0;
    std::string key_;
    Node file_{Node::Kind::list};
    std::vector<OpenNode> open_{{&file_, {}}};
};

}  // namespace

Node parse_json(std::string_view text, const std::string& path) { return JsonEvents(text, path).parse(); }

}  // namespace tutti::detail
