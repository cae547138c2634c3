#pragma once

#include <array>
#include <memory>
#include <optional>

#include "compute/language/formulas.h"

namespace tutti::detail::compute {

/// A term's type says which member holds.
struct HostValue {
    std::int64_t whole = 0;
    double real = 0;
};

/// A large array of which little may be used.
template <class T>
class Sparse {
public:
    T& operator[](std::size_t index) {
        if (index / page_size >= pages_.size()) pages_.resize(index / page_size + 1);
        auto& page = pages_[index / page_size];
        if (!page) page = std::make_unique<std::array<T, page_size>>();
        return (*page)[index % page_size];
    }

private:
    static constexpr std::size_t page_size = 64;
    std::vector<std::unique_ptr<std::array<T, page_size>>> pages_;
};

/// A fold of the items so far.
struct FoldState {
    HostValue value;
    std::int64_t position = -1;  ///< Of the item that gave the value; negative until there is one.
};

/// What a fold has worked out for the present values of its `inputs`, which keeps scans and scatters linear.
struct FoldMemory {
    std::vector<std::size_t> inputs;
    std::vector<std::int64_t> input_values;
    bool is_filled = false;
    std::int64_t done = 0;  ///< Turns of the first loop that `state` covers.
    FoldState state;
    std::vector<FoldState> checkpoints;
    /// The slots and lengths of the indices that filters compare with a key. All their groups are made at
    /// once.
    std::vector<std::pair<std::size_t, std::int64_t>> keys;
    Sparse<FoldState> groups;
};

struct HostArray;

/// A term, ready to be evaluated often.
struct HostStep {
    enum class Code : std::uint8_t {
        value,
        variable,
        load,
        computed,
        to_real,
        to_whole,
        function,
        add,
        subtract,
        multiply,
        divide,
        floor_divide,
        modulo,
        power,
        negate,
        absolute,
        least,
        greatest,
        bit_and,
        bit_or,
        bit_xor,
        invert,
        shift_left,
        shift_right,
        less,
        at_most,
        more,
        at_least,
        equal,
        unequal,
        both,
        either,
        deny,
        choose,
        pick,
        loop,
        key,
        sum,
        product,
        minimum,
        maximum,
    };
    Code code = Code::value;
    const Term* term = nullptr;
    bool is_real = false;
    std::vector<HostStep> parts;
    HostValue value;  ///< Also a loop's step, and a key's length.
    std::size_t slot = 0;
    std::uint64_t weight = 0;  ///< Of one turn of a loop.
    double (*function)(double) = nullptr;
    HostArray* array = nullptr;
    std::unique_ptr<FoldMemory> memory;
};

struct HostArray {
    ElementType type = ElementType::float32;
    std::vector<std::int64_t> shape;
    std::int64_t size = 1;
    const void* contents = nullptr;

    const Formula* formula = nullptr;
    std::vector<std::size_t> slots;
    HostStep value;
    bool is_worth_keeping = false;
    Sparse<std::optional<HostValue>> kept;
};

/// Evaluates formulas one element at a time. Reals are rounded as on the device, but folds add up in doubles.
class HostProgram {
public:
    HostProgram(const Computation& computation, const Formulas& formulas, const Scope& problem,
                const std::vector<const void*>& contents);

    HostArray& array(const std::string& name) { return arrays_.at(name); }
    /// Writes one element, in the array's type.
    void store(HostArray& array, std::int64_t position, void* place);

    std::uint64_t operations = 0;

private:
    HostStep translate(const Term& term, HostArray& owner);
    HostStep translate_leaf(const Term& term, const HostArray& owner);
    void translate_operation(HostStep& step) const;
    void translate_fold(HostStep& step, HostArray& owner);
    std::size_t slot_of(const std::string& variable);

    [[noreturn]] void refuse(const HostStep& step, const std::string& cause) const;
    double rounded(double value) const { return is_single_ ? static_cast<float>(value) : value; }
    double real(const HostStep& step);
    std::int64_t whole(const HostStep& step);
    std::int64_t arithmetic(const HostStep& step, std::int64_t a, std::int64_t b) const;
    const HostStep& chosen(const HostStep& step);
    std::int64_t position_of(const HostStep& step);
    HostValue computed(const HostStep& step);
    HostValue fold(const HostStep& step);
    FoldState running_fold(const HostStep& step);
    std::int64_t turns_of(const HostStep& loop, std::int64_t start);
    void run_clauses(const HostStep& fold, std::size_t clause, std::int64_t position);

    const Scope& problem_;
    bool is_single_;
    std::map<std::string, HostArray> arrays_;  ///< Scalars too.
    std::map<std::string, std::size_t> slot_numbers_;
    std::vector<std::int64_t> slots_;
    const Formula* current_ = nullptr;
};

}  // namespace tutti::detail::compute
