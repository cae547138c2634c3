#include "store/h5_archive.h"

#include <charconv>
#include <cstring>

namespace tutti::detail::h5 {
namespace {

using TextPair = std::pair<std::string, std::string>;

/// In the order of Value's alternatives.
std::vector<std::string> value_types() { return {"int", "float", "bool", "str"}; }

std::size_t width_of(const std::vector<std::string>& words) {
    std::size_t width = 1;
    for (const std::string& word : words) width = std::max(width, word.size());
    return width;
}

template <class Number>
Number number_from(const std::string& text) {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size()) {
        throw std::runtime_error("'" + text + "' is not a number");
    }
    return number;
}

template <class Archive, class Pairs>
void text_pairs(const Archive& table, Pairs& pairs) {
    table.size_by("name", pairs);
    table.column("name", pairs, &TextPair::first);
    table.column("value", pairs, &TextPair::second);
}

}  // namespace

std::vector<std::string> words_of(Status) {
    std::vector<std::string> names(status_count);
    for (std::size_t k = 0; k < status_count; ++k) names[k] = name_of(static_cast<Status>(k));
    return names;
}
std::vector<std::string> words_of(ProgramOrigin) { return {"compiled", "shared", "cached"}; }
std::vector<std::string> words_of(RunRecord::State) { return {"running", "done", "stopped", "failed"}; }

std::size_t position_of(std::string_view word, const std::vector<std::string>& words) {
    const auto found = std::ranges::find(words, word);
    if (found == words.end()) throw std::runtime_error("unknown word '" + std::string(word) + "'");
    return found - words.begin();
}

Value value_from(std::size_t type, const std::string& text) {
    if (type == 0) return number_from<std::int64_t>(text);
    if (type == 1) return number_from<double>(text);
    if (type == 2) return position_of(text, {"false", "true"}) == 1;
    return text;
}

void Writer::words(const std::string& name, std::vector<std::string> choices, std::size_t rows,
                   const std::function<std::size_t(std::size_t)>& choice_at) const {
    for (std::string& choice : choices) choice = escape_zeros(choice);
    const std::size_t width = width_of(choices);
    group_->write_column(name, {Element::Kind::text, width}, rows, [&](const Slab& slab) {
        std::memset(slab.data, 0, slab.count * width);
        for (std::size_t k = 0; k < slab.count; ++k) {
            choices.at(choice_at(slab.first + k)).copy(static_cast<char*>(slab.data) + k * width, width);
        }
    });
}

void Reader::words(const std::string& name, std::size_t rows,
                   const std::function<void(std::size_t, std::string_view)>& set) const {
    const std::size_t width = group_.width_of(name);
    group_.read_column(name, {Element::Kind::text, width}, rows, [&](const Slab& slab) {
        for (std::size_t k = 0; k < slab.count; ++k) {
            const char* word = static_cast<const char*>(slab.data) + k * width;
            set(slab.first + k, {word, ::strnlen(word, width)});
        }
    });
}

void Writer::values(const std::vector<Value>& values) const {
    words("type", value_types(), values.size(), [&](std::size_t k) { return values[k].index(); });
    group_->write_texts(
        "value", values.size(), [&](std::size_t k) { return to_text(values[k]); }, false);
}

void Reader::values(std::vector<Value>& values) const {
    std::vector<std::string> texts;
    list(*this, "value", texts);
    const auto types = value_types();
    words("type", texts.size(), [&](std::size_t k, std::string_view type) {
        values.push_back(value_from(position_of(type, types), texts[k]));
    });
}

void Writer::pairs(const std::string& name, const NamedValues& pairs) const {
    const Writer table = child(name);
    table.column("name", pairs, &NamedValues::value_type::first);
    std::vector<Value> seconds;
    for (const auto& pair : pairs) seconds.push_back(pair.second);
    table.values(seconds);
}

void Reader::pairs(const std::string& name, NamedValues& pairs) const {
    const Reader table = child(name);
    std::vector<Value> seconds;
    table.values(seconds);
    for (Value& value : seconds) pairs.emplace_back("", std::move(value));
    table.column("name", pairs, &NamedValues::value_type::first);
}

void Writer::pairs(const std::string& name, const std::vector<TextPair>& pairs) const {
    text_pairs(child(name), pairs);
}

void Reader::pairs(const std::string& name, std::vector<TextPair>& pairs) const {
    text_pairs(child(name), pairs);
}

void Writer::pairs(const std::string& name, const std::map<std::string, std::string>& pairs) const {
    this->pairs(name, std::vector<TextPair>(pairs.begin(), pairs.end()));
}

void Reader::pairs(const std::string& name, std::map<std::string, std::string>& pairs) const {
    std::vector<TextPair> listed;
    this->pairs(name, listed);
    pairs.insert(listed.begin(), listed.end());
}

}  // namespace tutti::detail::h5
