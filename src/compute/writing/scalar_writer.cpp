#include "compute/writing/scalar_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compute/language/linear.h"

namespace tutti::detail::compute {
namespace {

using Level = Scalar::Level;

Scalar c_call(const std::string& function, const std::string& type, const Scalar& a) {
    return {fmt::format("{}({})", function, a.as(type).text), type};
}

Scalar c_call(const std::string& function, const std::string& type, const Scalar& a, const Scalar& b) {
    return {fmt::format("{}({}, {})", function, a.as(type).text, b.as(type).text), type};
}

Scalar c_infix(const Scalar& a, const std::string& symbol, const Scalar& b, const std::string& type) {
    if (symbol == "*" || symbol == "/" || symbol == "%")
        return {fmt::format("{} {} {}", a.within(Level::product), symbol, b.within(Level::atom)), type,
                Level::product};
    if (symbol == "+" || symbol == "-")
        return {fmt::format("{} {} {}", a.within(Level::sum), symbol, b.within(Level::product)), type,
                Level::sum};
    return {fmt::format("{} {} {}", a.within(Level::atom), symbol, b.within(Level::atom)), type,
            Level::loose};
}

std::string wider_of(const std::string& a, const std::string& b) {
    return a == "int" || !b.starts_with("int") ? b : a;
}

/// Twice the exponent, if that is a small whole number.
std::optional<std::int64_t> doubled_exponent(const Term& exponent) {
    const double doubled = 2 * (exponent.is_real ? exponent.real : static_cast<double>(exponent.whole));
    if (exponent.kind != Term::Kind::number || std::abs(doubled) > 16 || doubled != std::floor(doubled))
        return std::nullopt;
    return static_cast<std::int64_t>(doubled);
}

}  // namespace

Scalar Scalar::as(const std::string& other_type) const {
    if (type == other_type) return *this;
    const bool is_short_number =
        text.size() < 8 && text.find_first_not_of("-0123456789") == std::string::npos;
    if (is_short_number && (other_type == "float" || other_type == "double"))
        return {text + (other_type == "float" ? ".0f" : ".0"), other_type, level};
    return {fmt::format("({}){}", other_type, within(Level::atom)), other_type};
}

Scalar Accumulator::result() const {
    if (position.empty()) return {value, combiner.type};
    return {fmt::format("{0} == {1} ? -1 : {0}", position, no_position), "int", Level::loose};
}

std::string ScalarWriter::type_for(const Term& term) const {
    return term.is_real ? file_.real : interval_of(term, intervals).fits_int() ? "int" : "int64";
}

Scalar ScalarWriter::write(const Term& term, bool wraps) {
    switch (term.kind) {
        case Term::Kind::number:
            return write_number(term);
        case Term::Kind::variable:
            return {variables_.at(term.name), "int"};
        case Term::Kind::scalar:
            return from_memory(file_.argument_names.at(term.name), term.type);
        case Term::Kind::operation:
            return write_operation(term, wraps);
        default:
            if (const auto found = held.find(text_of(term)); found != held.end()) return found->second;
            return term.is_fold() ? write_loops(term) : from_memory(place_of(term), term.type);
    }
}

Term ScalarWriter::stand_in(const Scalar& value) {
    held[value.text] = value;
    return element(value.text,
                   value.type == file_.real ? file_.plan.definitions.real_type : ElementType::int64, {});
}

Scalar ScalarWriter::write_as(const Term& term, const std::string& type) { return write(term).as(type); }

Scalar ScalarWriter::write_number(const Term& term) const {
    const Level level = term.whole < 0 || std::signbit(term.real) ? Level::product : Level::atom;
    if (term.is_whole(INT64_MIN)) return {Combiner{"max", "int64"}.identity(), "int64"};
    if (!term.is_real) {
        const bool is_small = std::abs(term.whole) <= INT32_MAX;
        return {fmt::format("{}{}", is_small ? "" : "(int64)", term.whole), is_small ? "int" : "int64",
                level};
    }
    const bool is_single = file_.real == "float";
    const double value = is_single ? static_cast<float>(term.real) : term.real;
    if (std::isnan(value)) return Scalar{"TUTTI_AS_FLOAT(0x7fc00000)", "float"}.as(file_.real);
    if (std::isinf(value))
        return Scalar{value < 0 ? "-TUTTI_INFINITY" : "TUTTI_INFINITY", "float", level}.as(file_.real);
    return {to_text(Value(term.real)) + (is_single ? "f" : ""), file_.real, level};
}

std::string ScalarWriter::index(const Term& term) {
    return write(Linear(without_idle_bounds(term, intervals)).term(), true).as("int").text;
}

std::string ScalarWriter::place_of(const Term& read) {
    return fmt::format("{}[{}]", file_.argument_names.at(read.name), index(file_.flat_index(read)));
}

Scalar ScalarWriter::from_memory(const std::string& text, ElementType type) {
    if (!is_floating(type)) return Scalar{text, c_type_of(type)}.as(type_for(element("", type, {})));
    if (size_of(type) > 2) return Scalar{text, c_type_of(type)}.as(file_.real);
    return Scalar{fmt::format("{}({})", file_.functions.widening(type), text), "float"}.as(file_.real);
}

std::string ScalarWriter::to_memory(const Scalar& value, ElementType type) {
    if (type == ElementType::boolean) return value.within(Level::sum) + " != 0";
    if (is_floating(type) && size_of(type) == 2)
        return c_call(file_.functions.narrowing(type), "float", value).text;
    // Only an integer is sure to wrap around.
    return (!is_floating(type) && value.type == file_.real ? value.as("int64") : value)
        .as(c_type_of(type))
        .text;
}

Scalar ScalarWriter::write_operation(const Term& term, bool wraps) {
    if (term.is("if")) return write_choice(term);
    if (term.is("pick")) {
        Term chain = term.parts.back();
        for (std::size_t k = term.parts.size() - 2; k > 0; --k)
            chain = operation("if", {operation("==", {term.parts[0], number(k - 1)}), term.parts[k], chain});
        return write_as(chain, type_for(term));
    }
    if (term.is("and") || term.is("or")) {
        const Term& right = term.parts[1];
        if (needs_loops(right))
            return write_choice(operation("if", {term.parts[0], term.is("and") ? right : number(1),
                                                 term.is("and") ? number(0) : right}));
        const std::string left =
            write(term.parts[0]).within(term.parts[0].name == term.name ? Level::logic : Level::comparison);
        return {left + (term.is("and") ? " && " : " || ") + write(right).within(Level::comparison), "int",
                Level::logic};
    }
    if (term.is("/")) return write_division(term);
    if (term.is("**")) return write_power(term);
    return term.parts.size() == 1 ? write_unary(term, wraps) : write_binary(term, wraps);
}

Scalar ScalarWriter::write_unary(const Term& term, bool wraps) {
    Scalar a = write(term.parts[0], wraps && term.is("neg"));
    if (term.is("not")) return {"!" + a.within(Level::atom), "int"};
    const std::string type = wider_of(a.type, type_for(term));
    if (term.is("neg") || term.is("~"))
        return {(term.is("~") ? "~" : "-") + a.as(type).within(Level::atom), type, Level::product};
    if (term.is("float")) return a.as(type);
    if (term.is("abs"))
        return term.is_real ? c_call("fabs", type, a) : Scalar{c_call("abs", type, a).text}.as(type);
    if (term.is_real) return c_call(term.name, type, a);
    if (!term.parts[0].is_real) return a;
    return (term.is("int") ? a : c_call(term.is("round") ? "rint" : term.name, a.type, a)).as("int64");
}

Scalar ScalarWriter::write_binary(const Term& term, bool wraps) {
    wraps = wraps && !term.is_real && (term.is("+") || term.is("-") || term.is("*"));
    Scalar a = write(term.parts[0], wraps);
    Scalar b = write(term.parts[1], wraps);
    std::string type = wider_of(wider_of(a.type, b.type), wraps ? "int" : type_for(term));
    const Interval right = interval_of(term.parts[1], intervals);
    if (term.is(">>") && right.high > 31) type = "int64";
    if (term.is("min") || term.is("max")) return c_call((term.is_real ? "f" : "") + term.name, type, a, b);
    if (type != "int64" || b.type != type || term.is("<<") || term.is(">>")) a = a.as(type);
    if (type != "int64") b = b.as(type);
    if (term.is_test())
        return {fmt::format("{} {} {}", a.within(Level::sum), term.name, b.within(Level::sum)), "int",
                Level::comparison};
    if (!term.is("//") && !term.is("%")) return c_infix(a, term.name, b, type);
    if (term.is_real && term.is("//")) return c_call("floor", type, c_infix(a, "/", b, type));
    if (interval_of(term.parts[0], intervals).low >= 0 && right.low > 0)
        return c_infix(a, term.is("%") ? "%" : "/", b, type);
    return c_call(term.is("%") ? file_.functions.remainder(type) : file_.functions.floor_division(type), type,
                  a, b);
}

/// Dividing by a root is multiplying by its reciprocal, for which GPUs have an instruction.
Scalar ScalarWriter::write_division(const Term& term) {
    const Scalar a = write_as(term.parts[0], file_.real);
    const Term& divisor = term.parts[1];
    const std::int64_t halves = divisor.is("sqrt") ? 1
                                : divisor.is("**") ? doubled_exponent(divisor.parts[1]).value_or(0)
                                                   : 0;
    if (halves % 2 != 1) return c_infix(a, "/", write_as(divisor, file_.real), file_.real);
    const Term reciprocal =
        operation("**", {divisor.parts[0], real_number(-0.5 * static_cast<double>(halves))});
    return c_infix(a, "*", write_power(reciprocal), file_.real);
}

Scalar ScalarWriter::write_power(const Term& term) {
    const std::string type = term.is_real ? file_.real : "int64";
    Scalar base = write_as(term.parts[0], type);
    const std::optional<std::int64_t> halves = doubled_exponent(term.parts[1]);
    if (!halves || (*halves < 0 && *halves % 2 == 0))
        return c_call(term.is_real ? "pow" : file_.functions.integer_power(), type, base,
                      write(term.parts[1]));
    const bool is_root = *halves % 2 != 0;
    if (is_root) base = c_call(*halves > 0 ? "sqrt" : type == "float" ? "TUTTI_RSQRT" : "rsqrt", type, base);
    const std::int64_t exponent = is_root ? std::abs(*halves) : *halves / 2;
    return exponent == 1 ? base : c_call(file_.functions.fixed_power(type, exponent), type, base);
}

bool ScalarWriter::needs_loops(const Term& term) const {
    if (term.is_fold()) return !holds(term);
    return std::ranges::any_of(term.parts, [&](const Term& part) { return needs_loops(part); });
}

Scalar ScalarWriter::write_choice(const Term& term) {
    const Scalar test = write(term.parts[0]);
    const std::string type = type_for(term);
    if (!needs_loops(term.parts[1]) && !needs_loops(term.parts[2])) {
        const Scalar yes = write_as(term.parts[1], type);
        const Scalar no = write_as(term.parts[2], type);
        return {fmt::format("{} ? {} : {}", test.within(Level::logic), yes.within(Level::logic),
                            no.within(Level::logic)),
                type, Level::loose};
    }
    const std::string chosen = file_.names.local("chosen");
    code_.add(fmt::format("{} {};", type, chosen));
    code_.open(fmt::format("if ({})", test.text));
    code_.assign(chosen, write_as(term.parts[1], type).text);
    code_.open_else();
    code_.assign(chosen, write_as(term.parts[2], type).text);
    code_.close();
    return {chosen, type};
}

std::string ScalarWriter::name_of_loop(const Term& loop) {
    const Interval count = interval_of(loop.stop(), intervals);
    intervals[loop.name] = {0, std::clamp<expr::Wide>(count.high - 1, 0, max_positions)};
    const auto [entry, is_new] = variables_.try_emplace(loop.name);
    if (is_new) entry->second = file_.names.local(unmarked(loop.name));
    return entry->second;
}

Combiner ScalarWriter::combiner_of(const Term& fold) const {
    if (fold.finds_position())
        return {fold.name.substr(3), fold.item().is_real                       ? file_.real
                                     : interval_of(fold.item(), {}).fits_int() ? "int"
                                                                               : "int64"};
    return {fold.name, fold.wraps ? "int" : type_for(fold)};
}

std::size_t ScalarWriter::open_filter(const Term& fold, const std::string& guard) {
    const Term* filter = filter_of(fold);
    const std::string test = c_and(
        guard,
        filter == nullptr ? "" : write(*filter).within(guard.empty() ? Level::loose : Level::comparison));
    if (!test.empty()) code_.open(fmt::format("if ({})", test));
    return test.empty() ? 0 : 1;
}

void ScalarWriter::accumulate(const Term& fold, const Accumulator& accumulator, const std::string& position,
                              const std::string& guard) {
    const std::size_t levels = open_filter(fold, guard);
    const auto& [combiner, value, best_position] = accumulator;
    const Scalar item = write(fold.item(), fold.wraps).as(combiner.type);
    if (best_position.empty()) {
        const Level level = combiner.fold == "sum"    ? Level::product
                            : combiner.fold == "prod" ? Level::atom
                                                      : Level::loose;
        code_.assign(value, combiner.of(value, item.within(level)));
    } else {
        const std::string name = file_.names.local("item");
        code_.add(fmt::format("const {} {} = {};", combiner.type, name, item.text));
        code_.open(fmt::format("if ({0} {1} {2} || ({0} == {2} && {3} == {4}))", name,
                               combiner.fold == "min" ? '<' : '>', value, best_position,
                               Accumulator::no_position));
        code_.assign(value, name);
        code_.assign(best_position, or_zero(position));
        code_.close();
    }
    code_.close(levels);
}

Scalar ScalarWriter::write_loops(const Term& fold) {
    Accumulator accumulator{combiner_of(fold), file_.names.local(fold.name + "_so_far")};
    code_.add(fmt::format("{} {} = {};", accumulator.combiner.type, accumulator.value,
                          accumulator.combiner.identity()));
    if (fold.finds_position()) {
        accumulator.position = file_.names.local("position");
        code_.add(fmt::format("int {} = {};", accumulator.position, Accumulator::no_position));
    }
    const Intervals outer = intervals;
    std::string position;
    const Terms loops = loops_of(fold);
    for (const Term& loop : loops) {
        const std::string stop = file_.names.local(unmarked(loop.name) + "_stop");
        code_.define(stop, index(loop.stop()));
        const std::string name = name_of_loop(loop);
        code_.open(fmt::format("for (int {0} = 0; {0} < {1}; ++{0})", name,
                               is_fixed(loop.stop()) ? index(loop.stop()) : stop));
        position = c_sum(c_times(position, loop.stop().whole), name);
    }
    accumulate(fold, accumulator, position, "");
    code_.close(loops.size());
    intervals = outer;
    return accumulator.result();
}

}  // namespace tutti::detail::compute
