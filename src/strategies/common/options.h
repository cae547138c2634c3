#pragma once

#include <string>
#include <vector>

#include "strategies/strategy.h"

namespace tutti::detail {

/// Reads a strategy's options. Each call names one, and throws InputError if its value is unfit.
class StrategyOptions {
public:
    explicit StrategyOptions(const StrategySetup& setup) : setup_(setup) {}

    double number(const std::string& name, double fallback, double least, double most);
    std::size_t count(const std::string& name, std::size_t fallback, std::size_t least, std::size_t most);
    bool flag(const std::string& name, bool fallback);
    std::string text(const std::string& name, const std::string& fallback);
    /// The first of `choices` is the default.
    std::string choice(const std::string& name, const std::vector<std::string>& choices);

    /// For a strategy that passes its options on.
    void allow_any();

    [[noreturn]] void reject(const std::string& name, const std::string& cause) const;
    /// Throws if an option was given that no call has named.
    void reject_unknown() const;

private:
    const Value* given(const std::string& name);
    [[noreturn]] void expected(const std::string& name, const std::string& kind) const;

    const StrategySetup& setup_;
    std::vector<std::string> known_;
};

}  // namespace tutti::detail
