#include "evaluation/strength.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <optional>

#include "evaluation/comparison.h"
#include "job/document.h"

namespace tutti::detail {
namespace {

/// The value that all elements share, if they do.
std::optional<double> only_value(const ArrayForm& form, std::string_view packed) {
    std::optional<double> shared;
    for (const Field& field : form.type.fields) {
        const std::string_view bytes = form.column(packed, field);
        const std::size_t width = size_of(field.type);
        const double first = load_number(field.type, bytes.data(), 0);
        if (bytes.substr(width) != bytes.substr(0, bytes.size() - width) || (shared && shared != first))
            return std::nullopt;
        shared = first;
    }
    return shared;
}

/// Those in its `expect`, if that is a formula.
std::vector<std::string> names_in_expectation(const Argument& output) {
    std::vector<std::string> names;
    for (const Expression& formula : expressions_in(output.expect))
        std::ranges::move(names_in(formula), std::back_inserter(names));
    return names;
}

bool has_formula(const Argument& output) { return !expressions_in(output.expect).empty(); }

/// What is wrong with the inputs that an output may depend on. Each text is a cause with its cure, or empty.
struct InputFaults {
    std::string zeros;        ///< An array of nothing else.
    std::string no_variety;   ///< That, or every array is constant.
    std::string zero_scalar;  ///< A float.
};

InputFaults input_faults(const Job& job, const Scope& scope, const std::vector<ArrayFacts>& arrays,
                         const Argument& output) {
    const std::vector<std::string> used = names_in_expectation(output);
    InputFaults faults;
    bool has_read_input = false;
    bool any_varies = false;
    // Zeros are a natural start for a sum, so a read_write buffer is suspect only if there is no other input.
    for (const Access access : {Access::read, Access::read_write}) {
        for (std::size_t k = 0; k < arrays.size(); ++k) {
            const Argument& input = job.arguments[k];
            const auto is_used = [&](const std::string& name) { return names_argument(name, input); };
            if (input.access != access || (has_formula(output) && std::ranges::none_of(used, is_used)))
                continue;
            if (input.is_scalar()) {
                const ArrayForm form = form_of(job, input, scope);
                if (is_floating(form.type.fields.front().type) &&
                    only_value(form, scalar_bytes(job, input, scope)) == 0.0)
                    faults.zero_scalar = input.name + " is 0: give it another value";
            }
            if (arrays[k].initial.empty()) continue;
            const std::optional<double> value = only_value(arrays[k].form, arrays[k].initial);
            any_varies |= !value;
            has_read_input |= access == Access::read;
            if (!value || (has_read_input && access != Access::read)) continue;
            if (*value == 0 && faults.zeros.empty())
                faults.zeros = input.name + " is all zeros: give it a fill";
            faults.no_variety =
                fmt::format("{} is {:g} everywhere: give it a fill that varies", input.name, *value);
        }
    }
    if (any_varies || !faults.zeros.empty()) faults.no_variety = faults.zeros;
    return faults;
}

std::string first_text(std::initializer_list<std::string> texts) {
    for (const std::string& text : texts) {
        if (!text.empty()) return text;
    }
    return "";
}

std::string weak_sentence(const Argument& output, std::string_view finding, std::string_view cause) {
    return fmt::format("Verification of {} proves little, because {}. Likely cause: {}.", output.name,
                       finding, cause);
}

/// Tries answers that take no work on an output that has expected values.
class OutputTrial {
public:
    OutputTrial(const Job& job, const Scope& scope, const std::vector<ArrayFacts>& arrays,
                std::size_t position, const ComparedField& compared)
        : job_(job),
          scope_(scope),
          arrays_(arrays),
          output_(job.arguments[position]),
          facts_(compared),
          type_(compared.field.type),
          poison_(poison_of(type_)),
          count_(facts_.expected.size() / poison_.size()) {}

    /// A sentence, or nothing if the output is checked well.
    std::string weakness() const {
        if (all([](double wanted, std::size_t) { return wanted == 0 || !std::isfinite(wanted); })) {
            const std::string sentence = without_numbers();
            return sentence.empty() ? untouched() : sentence;
        }
        if (passes([](std::size_t) { return 0.0; })) return too_wide("zeros would pass");
        return first_text({untouched(), constant(), copied_input(), small_values()});
    }

private:
    double element(std::string_view array, std::size_t i) const {
        return load_number(type_, array.data(), i);
    }

    /// Whether `test(expected value, index)` holds for all elements that are written. A sample goes first, so
    /// that a sound output costs little however large it is.
    template <class Test>
    bool all(Test test) const {
        for (const std::size_t stride : {(count_ / 4096) | 1, std::size_t{1}}) {
            for (std::size_t i = 0; i < count_; i += stride) {
                if (facts_.expected.compare(i * poison_.size(), poison_.size(), poison_) == 0) continue;
                if (!test(element(facts_.expected, i), i)) return false;
            }
        }
        return true;
    }

    double bound_at(double wanted, std::size_t i) const {
        return facts_.tolerance.bound(wanted, facts_.initial.empty() ? HUGE_VAL : element(facts_.initial, i));
    }

    template <class Answer>
    bool passes(Answer answer) const {
        return all([&](double wanted, std::size_t i) {
            const double given = answer(i);
            if (!std::isfinite(wanted)) return given == wanted || (std::isnan(given) && std::isnan(wanted));
            return std::abs(given - wanted) <= bound_at(wanted, i);
        });
    }

    bool would_pass(std::string_view array) const {
        // Doubles cannot tell all 64-bit integers apart.
        if (!is_floating(type_) && facts_.tolerance.is_exact()) return is_expected(array);
        return passes([&](std::size_t i) { return element(array, i); });
    }

    bool is_expected(std::string_view array) const {
        return array.substr(0, count_ * poison_.size()) == facts_.expected;
    }

    /// As with expect = "0" for a kernel that clears a buffer.
    bool is_stated_constant() const {
        if (!has_formula(output_)) return false;
        return std::ranges::none_of(names_in_expectation(output_), [&](const std::string& name) {
            const auto named = std::ranges::find_if(
                job_.arguments, [&](const Argument& argument) { return names_argument(name, argument); });
            return name == "i" || (named != job_.arguments.end() && !named->is_scalar());
        });
    }

    InputFaults faults() const { return input_faults(job_, scope_, arrays_, output_); }

    std::string too_wide(std::string_view finding) const {
        return weak_sentence(
            output_, finding,
            fmt::format("its tolerance ({}) is too wide for these values: narrow it, or change the inputs",
                        describe(facts_.tolerance)));
    }

    std::string without_numbers() const {
        if (is_stated_constant()) return "";
        const InputFaults inputs = faults();
        if (!all([](double wanted, std::size_t) { return wanted == 0; })) {
            return weak_sentence(
                output_, "its expected values are all infinite, NaN or zero",
                first_text({inputs.zeros, "an overflow or a division by zero: change the inputs"}));
        }
        // A single number, such as a count of errors, may well be zero.
        const std::string cause = count_ == 1
                                      ? inputs.no_variety
                                      : first_text({inputs.no_variety, inputs.zero_scalar,
                                                    "the inputs give the kernel nothing to do: change them"});
        return cause.empty() ? "" : weak_sentence(output_, "its expected values are all zero", cause);
    }

    std::string untouched() const {
        constexpr std::string_view finding = "a kernel that leaves it untouched would pass";
        if (facts_.initial.empty() || !would_pass(facts_.initial)) return "";
        if (!is_expected(facts_.initial)) return too_wide(finding);
        const InputFaults inputs = faults();
        const bool is_a_flag = count_ == 1 && std::ranges::count_if(job_.arguments, &Argument::is_output) > 1;
        if (is_a_flag && inputs.no_variety.empty()) return "";
        return weak_sentence(output_, finding,
                             first_text({inputs.no_variety, inputs.zero_scalar,
                                         "it starts with the right values: give it another fill, or access = "
                                         "\"read\" if it is only read"}));
    }

    std::string constant() const {
        if (count_ == 1 || is_stated_constant()) return "";
        double lowest = HUGE_VAL;
        double highest = -HUGE_VAL;
        double from = -HUGE_VAL;  // The constants that would pass so far.
        double to = HUGE_VAL;
        const bool some_passes = all([&](double wanted, std::size_t i) {
            lowest = std::min(lowest, wanted);
            highest = std::max(highest, wanted);
            from = std::max(from, wanted - bound_at(wanted, i));
            to = std::min(to, wanted + bound_at(wanted, i));
            return std::isfinite(wanted) && from <= to;
        });
        if (!some_passes) return "";
        const std::string finding = fmt::format("the constant {:g} would pass", (from + to) / 2);
        // An expression is rounded once; computed values gather errors.
        const double steps = has_formula(output_) ? 2 : 32;
        if (highest - lowest > steps * rounding_step(type_) * std::abs(highest)) return too_wide(finding);
        // From inputs that vary, a constant is a true result, as the sums of a softmax's rows are.
        const std::string cause = faults().no_variety;
        return cause.empty() ? "" : weak_sentence(output_, finding, cause);
    }

    /// The default atol follows the median, so it can swallow a minority of far smaller values.
    std::string small_values() const {
        if (output_.atol || job_.verify.atol) return "";
        std::size_t sampled = 0;
        std::size_t swallowed = 0;
        for (std::size_t i = 0; i < count_; i += (count_ / 4096) | 1, ++sampled) {
            const double size = std::abs(element(facts_.expected, i));
            if (size > 0 && size <= facts_.tolerance.absolute) ++swallowed;
        }
        if (swallowed < std::max<std::size_t>(2, sampled / 5)) return "";
        return too_wide(
            fmt::format("zeros would pass for the smallest {}% of its values", 100 * swallowed / sampled));
    }

    std::string copied_input() const {
        for (std::size_t k = 0; k < arrays_.size() && count_ > 1; ++k) {
            const Argument& input = job_.arguments[k];
            const std::string_view values = arrays_[k].initial;
            if (input.access != Access::read || values.size() != facts_.expected.size() ||
                !arrays_[k].form.type.is_packed() || arrays_[k].form.type.fields.front().type != type_)
                continue;
            if (would_pass(values) && !is_expected(values))
                return too_wide(fmt::format("a copy of {} would pass", input.name));
        }
        return "";
    }

    const Job& job_;
    const Scope& scope_;
    const std::vector<ArrayFacts>& arrays_;
    const Argument& output_;
    const ComparedField& facts_;
    ElementType type_;
    std::string poison_;
    std::size_t count_;
};

/// A struct is checked well if any of its fields is.
std::string output_weakness(const Job& job, const Scope& scope, const std::vector<ArrayFacts>& arrays,
                            std::size_t position) {
    std::string first;
    for (const ComparedField& field : arrays[position].expectation->fields()) {
        const std::string weakness = OutputTrial(job, scope, arrays, position, field).weakness();
        if (weakness.empty()) return "";
        if (first.empty()) first = weakness;
    }
    return first;
}

std::string tolerances_in_words(const Expectation& expectation) {
    constexpr std::size_t most_shown = 8;
    std::vector<std::string> parts;
    for (const ComparedField& compared : expectation.fields()) {
        const std::string& path = compared.field.path;
        parts.push_back(parts.size() == most_shown
                            ? "..."
                            : path + (path.empty() ? "" : " ") + describe(compared.tolerance));
        if (parts.size() > most_shown) break;
    }
    return join(parts, "; ");
}

/// Tries the same on the verifier, with all the `outputs` that only it checks at once.
std::string verifier_weakness(const Job& job, const Scope& scope, const std::vector<ArrayFacts>& arrays,
                              const std::vector<std::size_t>& outputs, const AskVerifier& ask) {
    ArgumentBytes contents;
    for (const ArrayFacts& array : arrays) {
        std::string& packed = contents.emplace_back(array.initial);
        if (array.expectation == nullptr) continue;
        if (packed.empty()) packed = poisoned(array.form);
        array.expectation->write_into(packed);
    }
    const auto accepts_constant = [&](double value) {
        for (const std::size_t k : outputs) {
            contents[k].assign(arrays[k].form.packed_bytes(), '\0');
            for (const Field& field : arrays[k].form.type.fields) {
                const std::span<char> column = arrays[k].form.column_in(contents[k], field);
                store_number(field.type, column.data(), 0, field.is_pointer ? 0 : value);
                repeat_first_element(column, field.type);
            }
        }
        return ask(contents);
    };
    const ArrayForm& first_form = arrays[outputs.front()].form;
    const Argument& first = job.arguments[outputs.front()];
    const std::string dull_inputs = input_faults(job, scope, arrays, first).no_variety;
    const std::string cause = first_text({dull_inputs, "the verifier checks too little"});
    const bool may_be_zero = outputs.size() == 1 &&
                             first_form.packed_bytes() == size_of(first_form.type.fields.front().type) &&
                             dull_inputs.empty();
    if (!may_be_zero && accepts_constant(0)) return weak_sentence(first, "the verifier accepts zeros", cause);
    // One constant may be the right answer, but not two.
    if (accepts_constant(1) && accepts_constant(2))
        return weak_sentence(first, "the verifier accepts constants", cause);

    bool starts_as_zeros = !may_be_zero;
    bool starts_as_nan = false;
    for (const std::size_t k : outputs) {
        const ElementType type = arrays[k].form.type.fields.front().type;
        contents[k] = arrays[k].initial;
        starts_as_zeros &= !contents[k].empty() && only_value(arrays[k].form, contents[k]) == 0.0;
        starts_as_nan |= contents[k].empty() && is_floating(type);
    }
    if (starts_as_zeros || !ask(contents)) return "";
    return weak_sentence(
        first, "the verifier accepts outputs that were never written",
        starts_as_nan ? "they hold NaN, for which error > limit is false: test !(error <= limit)" : cause);
}

}  // namespace

NamedValues verification_notes(const Job& job, const Scope& scope, const std::vector<ArrayFacts>& arrays,
                               const AskVerifier& ask) {
    NamedValues notes;
    const auto note = [&](std::string_view kind, std::size_t k, const std::string& text) {
        if (!text.empty()) notes.emplace_back(fmt::format("{} {}", kind, job.arguments[k].name), text);
    };
    std::vector<std::size_t> left_to_verifier;
    for (std::size_t k = 0; k < arrays.size(); ++k) {
        const Argument& argument = job.arguments[k];
        if (!argument.is_output() || arrays[k].form.shape.empty() || arrays[k].form.items() == 0) continue;
        if (arrays[k].expectation != nullptr) {
            const std::string for_type =
                type_follows_a_parameter(job, argument)
                    ? fmt::format(" as {}; other types have their own", arrays[k].form.type.name)
                    : "";
            note("tolerance", k, tolerances_in_words(*arrays[k].expectation) + for_type);
            note("weak", k, output_weakness(job, scope, arrays, k));
        } else if (job.verify.verifier) {
            note("tolerance", k, "the verifier's");
            left_to_verifier.push_back(k);
        } else if (argument.expect.kind != Contents::Kind::none) {
            note("weak", k, weak_sentence(argument, "no element is compared", "'compare' selects none"));
        }
    }
    if (ask && !left_to_verifier.empty())
        note("weak", left_to_verifier.front(), verifier_weakness(job, scope, arrays, left_to_verifier, ask));
    return notes;
}

NamedValues unverified_notes() {
    return {{"weak *",
             std::string(
                 "Not verified: verification is turned off, so any of these configurations may be wrong.")}};
}

std::vector<std::string> weak_sentences(const NamedValues& notes) {
    std::vector<std::string> sentences;
    for (const auto& [name, text] : notes) {
        if (name.starts_with("weak ")) sentences.push_back(to_text(text));
    }
    return sentences;
}

std::vector<std::string> weak_stated_outputs(const Job& job, const NamedValues& constants,
                                             const DeviceModel& device, const NamedValues& configuration) {
    const Scope scope = configuration_scope(constants, device, configuration);
    std::vector<ArrayFacts> arrays(job.arguments.size());
    std::size_t total = 0;
    bool any_is_stated = false;
    for (std::size_t k = 0; k < arrays.size(); ++k) {
        const Argument& argument = job.arguments[k];
        if (!has_buffer(argument)) continue;
        arrays[k].form = form_of(job, argument, scope);
        total += arrays[k].form.bytes();
        any_is_stated |= argument.expect.kind != Contents::Kind::none;
    }
    if (!any_is_stated || total > std::size_t{1} << 30) return {};

    const ArgumentBytes initial = initial_contents(job, scope);
    ArgumentBytes expected = stated_outputs(job, scope, initial);
    std::deque<Expectation> expectations;
    for (std::size_t k = 0; k < arrays.size(); ++k) {
        arrays[k].initial = initial[k];
        if (expected[k].empty()) continue;
        const Expectation& made =
            expectations.emplace_back(job.arguments[k], job.verify, arrays[k].form, initial[k],
                                      FormedArray{arrays[k].form, std::move(expected[k])});
        if (!made.fields().empty()) arrays[k].expectation = &made;
    }
    return weak_sentences(verification_notes(job, scope, arrays));
}

}  // namespace tutti::detail
