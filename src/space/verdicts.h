#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "expr/batch.h"
#include "expr/interpreter.h"
#include "space/condition.h"
#include "space/group.h"

namespace tutti::detail {

/// Bits, so that several conditions combine with |. Zero is for a verdict that is not known yet.
enum VerdictBit : std::uint8_t { verdict_known = 1, verdict_rejects = 2, verdict_raises = 4 };

/// Some of a group's parameters, with their values chosen.
struct Partial {
    GroupKey key = 0;
    bool raised = false;
};

/// Counts the work of a search, in operations on one lane of a batch.
struct SearchWork {
    static constexpr std::uint64_t limit = 5'000'000'000;
    std::uint64_t done = 0;

    bool is_spent() const { return done > limit; }
};

/// A condition's verdicts on every value of the last of its parameters that the search chooses. It remembers
/// them by the values of its other parameters, where those are few enough.
class Verdicts {
public:
    Verdicts(const Condition& condition, const std::vector<Parameter>& parameters, const Group& group,
             const Group::Field& last, SearchWork& work);

    /// Adds, to a row of `combined` for each partial, the verdict on each value. Once the work is spent, they
    /// mean nothing.
    void judge(std::span<const Partial> partials, std::span<std::uint8_t> combined);

private:
    struct Input {
        Group::Field field;
        std::size_t stride = 0;
        std::vector<expr::Datum> values;
    };

    void enqueue(GroupKey key, std::size_t place);
    void flush();
    std::uint8_t interpret(GroupKey key);

    const expr::Formula* formula_;
    Group::Field last_;
    std::vector<Input> inputs_;
    bool remembers_ = true;
    std::vector<std::uint8_t> table_;
    std::vector<std::size_t> rows_;
    std::vector<GroupKey> queued_keys_;
    std::vector<std::size_t> queued_places_;
    expr::Batch batch_;
    expr::Interpreter interpreter_;
    SearchWork* work_;
};

}  // namespace tutti::detail
