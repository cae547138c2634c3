#include "compute/writing/c_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace tutti::detail::compute {
namespace {

constexpr std::string_view reserved_words =
    " abs alignas alignof and asm auto barrier bitand bitor blockDim blockIdx break case catch ceil class "
    "compl"
    " complex concept const constant constexpr continue cos decltype default defined delete do else enum erf "
    "exp"
    " explicit export extern fabs false floor fmax fmin fmod for friend generic global goto gridDim if "
    "imaginary"
    " inline kernel linux local log max min mutable namespace new noexcept not nullptr operator or pipe pow "
    "private"
    " protected public quad read_only read_write register requires restrict return rint rsqrt signed sin "
    "size_t"
    " sizeof sqrt static struct switch tan tanh template this threadIdx throw true try typedef typeid "
    "typename"
    " typeof uniform union unix unsigned using virtual void volatile warpSize while write_only xor"
    " bool char double float half int long short uchar uint ulong ushort ";

bool is_reserved(const std::string& name) {
    // Without its digits, so as to cover float4 and log2.
    const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    const bool may_be_macro = name.size() > 2 && !name.ends_with('_') &&
                              std::ranges::none_of(name, [](char c) { return c >= 'a'; });
    return may_be_macro || reserved_words.find(" " + stem + " ") != std::string_view::npos;
}

bool has_word(const std::string& text, const std::string& word) {
    const auto is_letter = [](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
    };
    for (std::size_t at = 0; (at = text.find(word, at)) != std::string::npos; ++at) {
        if ((at == 0 || !is_letter(text[at - 1])) && !is_letter(text[at + word.size()])) return true;
    }
    return false;
}

}  // namespace

std::string CNames::unused(const std::string& wanted) const {
    std::string stem = wanted.starts_with('_') || wanted.starts_with("cl_") ? "v" + wanted : wanted;
    if (is_reserved(stem)) stem += '_';
    std::string name = stem;
    for (int count = 2; globals_.contains(name) || locals_.contains(name); ++count)
        name = fmt::format("{}_{}", stem, count);
    return name;
}

std::string CNames::global(const std::string& wanted) { return *globals_.insert(unused(wanted)).first; }
std::string CNames::local(const std::string& wanted) { return *locals_.insert(unused(wanted)).first; }

void CLines::assign(const std::string& place, const std::string& value) {
    const bool follows_declaration = !lines_.empty() && lines_.back().text.find('=') == std::string::npos &&
                                     lines_.back().text.ends_with(" " + place + ";");
    if (!follows_declaration) return add(fmt::format("{} = {};", place, value));
    lines_.back().text.insert(lines_.back().text.size() - 1, " = " + value);
}

void CLines::define(const std::string& name, const std::string& value) {
    lines_.push_back({depth_, fmt::format("const int {} = {};", name, or_zero(value)), name});
}

void CLines::open(const std::string& head) {
    add(head.empty() ? "{" : head + " {");
    ++depth_;
}

void CLines::open_unrolled(const std::string& variable, std::int64_t stop, std::int64_t step) {
    add(unroll_pragma(has_barriers));
    open(fmt::format("for (int {0} = 0; {0} < {1}; {2})", variable, stop,
                     step == 1 ? "++" + variable : fmt::format("{} += {}", variable, step)));
}

void CLines::open_else() { lines_.push_back({depth_ - 1, "} else {"}); }

void CLines::close(std::size_t levels) {
    for (; levels > 0; --levels) lines_.push_back({--depth_, "}"});
}

void CLines::remark(const std::string& text) {
    if (!lines_.empty() && !lines_.back().text.ends_with('{')) add("");
    add(c_comment(text));
}

std::string CLines::text() const {
    std::vector<const Line*> kept;  // The last comes first.
    for (auto line = lines_.rbegin(); line != lines_.rend(); ++line) {
        bool is_needed = line->defines.empty();
        for (auto later = kept.rbegin(); !is_needed && later != kept.rend() && (*later)->depth >= line->depth;
             ++later)
            is_needed = !(*later)->text.starts_with("//") && has_word((*later)->text, line->defines);
        if (is_needed) kept.push_back(&*line);
    }
    std::string text;
    for (auto line = kept.rbegin(); line != kept.rend(); ++line)
        text += std::string((*line)->text.empty() ? 0 : 4 * (*line)->depth, ' ') + (*line)->text + "\n";
    return text;
}

std::string c_type_of(ElementType type) {
    static const std::map<ElementType, std::string> types{
        {ElementType::int8, "signed char"}, {ElementType::int16, "short"},
        {ElementType::int32, "int"},        {ElementType::int64, "int64"},
        {ElementType::uint8, "uchar"},      {ElementType::uint16, "ushort"},
        {ElementType::uint32, "uint"},      {ElementType::float16, "ushort"},
        {ElementType::bfloat16, "ushort"},  {ElementType::float32, "float"},
        {ElementType::float64, "double"},   {ElementType::boolean, "uchar"}};
    return types.at(type);
}

std::string unroll_pragma(bool has_barriers) {
    return has_barriers ? "TUTTI_UNROLL_BARRIERS" : "#pragma unroll";
}

std::string c_comment(std::string text) {
    std::ranges::replace_if(
        text, [](char letter) { return letter < ' '; }, ' ');
    return "// " + text;
}

std::string filled_in(std::string text, const std::map<std::string, std::string>& values) {
    for (std::size_t at = 0; (at = text.find('$', at)) != std::string::npos;) {
        const std::size_t length = text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", at + 1) - at;
        text.replace(at, length, values.at(text.substr(at + 1, length - 1)));
    }
    return text;
}

std::string c_sum(const std::string& a, const std::string& b) {
    return a.empty() || b.empty() ? a + b : a + " + " + b;
}

std::string c_times(const std::string& a, std::int64_t factor) {
    if (a.empty() || factor == 1) return a;
    return fmt::format("{} * {}", a.find('+') == std::string::npos ? a : "(" + a + ")", factor);
}

std::string c_and(const std::string& a, const std::string& b) {
    return a.empty() || b.empty() ? a + b : a + " && " + b;
}

std::string c_digit(const std::string& number, std::int64_t unit, std::int64_t base, std::int64_t limit) {
    if (base == 1) return "";
    return number + (unit > 1 ? fmt::format(" / {}", unit) : "") +
           (unit * base < limit ? fmt::format(" % {}", base) : "");
}

std::string or_zero(const std::string& text) { return text.empty() ? "0" : text; }

}  // namespace tutti::detail::compute
