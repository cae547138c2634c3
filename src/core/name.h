#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace tutti::detail {

/// A copy of the text that lasts as long as the process. Equal texts share one.
std::string_view lasting_text(std::string_view text);

/// A member of an open set. It is as cheap to copy as an enumerator, and travels as its name.
template <class Set>
class Name {
public:
    Name() = default;
    explicit Name(std::string_view text) : text_(lasting_text(text)) {}

    friend std::string_view name_of(Name name) { return name.text_; }
    friend auto operator<=>(const Name&, const Name&) = default;  // NOLINT(modernize-use-nullptr)

    template <class Archive>
    std::string save_minimal(const Archive& /*archive*/) const {
        return std::string(text_);
    }
    template <class Archive>
    void load_minimal(const Archive& /*archive*/, const std::string& text) {
        text_ = lasting_text(text);
    }

private:
    std::string_view text_;
};

}  // namespace tutti::detail
