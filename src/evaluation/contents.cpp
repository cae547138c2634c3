#include "evaluation/contents.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <thread>

#include "core/hash.h"
#include "evaluation/expectation.h"
#include "job/data_file.h"
#include "job/document.h"

namespace tutti::detail {
namespace {

/// Each element depends only on the name and its index, so all ranks and all sizes agree.
void fill_at_random(const std::string& name, ElementType type, double scale, std::span<char> bytes) {
    const std::uint64_t seed = std::stoull(hash_of(name).substr(0, 16), nullptr, 16);
    const bool is_bool = type == ElementType::boolean;
    const int bits = is_bool ? 1 : type == ElementType::float32 ? 24 : 53;
    const double unit = std::ldexp(is_floating(type) ? scale : 100 * scale, -bits);
    const auto number_at = [=](std::size_t i) {
        std::uint64_t mixed = seed + (i + 1) * 0x9e3779b97f4a7c15;  // SplitMix64
        mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
        mixed ^= mixed >> 31;
        return static_cast<double>(mixed >> (64 - bits)) * unit;
    };
    const std::size_t count = bytes.size() / size_of(type);
    const std::size_t share = std::max<std::size_t>(count / 8 + 1, 1 << 20);
    std::vector<std::jthread> threads;
    for (std::size_t first = 0; first < count; first += share) {
        const auto fill = [=] {
            for (std::size_t i = first; i < std::min(first + share, count); ++i)
                store_number(type, bytes.data(), i, number_at(i));
        };
        if (first + share >= count) return fill();
        threads.emplace_back(fill);
    }
}

std::span<const Contents> formulas_of(const Contents& contents) {
    return contents.kind == Contents::Kind::fields ? std::span(contents.fields) : std::span(&contents, 1);
}

/// A scope with the arguments that an expression names.
class ArgumentScope {
public:
    ArgumentScope(const Job& job, const Contents& formula, const Scope& outer, const ArgumentBytes& arrays)
        : scope(outer) {
        const std::vector<std::string> names = names_in(formula.text);
        for (std::size_t k = 0; k < job.arguments.size(); ++k) {
            const Argument& argument = job.arguments[k];
            if (std::ranges::none_of(names,
                                     [&](const std::string& name) { return names_argument(name, argument); }))
                continue;
            if (formula.kind == Contents::Kind::address && !argument.is_scalar()) {
                scope.values[argument.name] = static_cast<std::int64_t>(PackedPointer::to(k));
            } else if (!arrays.empty()) {
                const ArrayForm form = form_of(job, argument, outer);
                const std::string& packed =
                    argument.is_scalar() ? kept_.emplace_back(scalar_bytes(job, argument, outer)) : arrays[k];
                if (packed.size() != form.packed_bytes())
                    fail_at(formula.text.origin,
                            "'" + argument.name + "' has no values yet that this expression could use");
                for (const Field& field : form.type.fields)
                    add_field(argument, field, form.column(packed, field));
            }
        }
    }

    Scope scope;

private:
    void add_field(const Argument& argument, const Field& field, std::string_view numbers) {
        const std::string name = field.path.empty() ? argument.name : argument.name + "." + field.path;
        add(name, field.type, numbers, argument.is_scalar() && field.count == 1);
        if (!field.is_complex) return;
        const std::size_t width = size_of(field.type);
        const Shape pairs{numbers.size() / width / 2, 2};
        for (const std::uint64_t part : {0, 1}) {
            add(name + (part == 0 ? ".real" : ".imag"), field.type,
                kept_.emplace_back(gather(numbers, pairs, {{0, part}, {pairs[0], 1}}, width)),
                argument.is_scalar() && field.count == 2);
        }
    }

    void add(const std::string& name, ElementType type, std::string_view numbers, bool is_single) {
        if (!is_single) {
            scope.arrays[name] = {type, numbers.data(), numbers.size() / size_of(type)};
        } else if (is_floating(type)) {
            scope.values[name] = load_number(type, numbers.data(), 0);
        } else {
            scope.values[name] = load_integer(type, numbers.data(), 0);
        }
    }

    std::deque<std::string> kept_;
};

void check_pointers(const Job& job, const Scope& scope, const Expression& text,
                    std::span<const char> pointers) {
    std::vector<std::optional<std::size_t>> sizes(job.arguments.size());
    for (std::size_t k = 0; k < sizes.size(); ++k) {
        if (job.arguments[k].is_pointed_at) sizes[k] = form_of(job, job.arguments[k], scope).items();
    }
    for (std::size_t k = 0; k < pointers.size() / sizeof(std::uint64_t); ++k) {
        const auto bits = static_cast<std::uint64_t>(load_integer(ElementType::uint64, pointers.data(), k));
        const std::size_t target = PackedPointer::argument(bits);
        if (bits == 0 || (target < sizes.size() && sizes[target] >= PackedPointer::item(bits))) continue;
        fail_at(
            text.origin,
            fmt::format("'{}' points outside every array{}: a pointer is 0, or an array's name plus an index",
                        text.text, pointers.size() > sizeof bits ? fmt::format(" with i={}", k) : ""));
    }
}

/// Nothing outside the compared part is evaluated, since an index there may be out of range.
Expression only_where_compared(const Expression& expression, const ArrayForm& form, std::size_t per_item) {
    std::vector<std::string> tests;
    std::size_t stride = per_item;
    for (std::size_t k = form.shape.size(); k-- > 0; stride *= form.shape[k]) {
        const std::uint64_t start = form.compared.start[k];
        if (form.compared.length[k] == form.shape[k]) continue;
        tests.push_back(fmt::format("{} <= i // {} % {} < {}", start, stride, form.shape[k],
                                    start + form.compared.length[k]));
    }
    if (tests.empty()) return expression;
    return {fmt::format("({}) if {} else 0", expression.text, join(tests, " and ")), expression.origin};
}

void apply_formula(const Job& job, const Argument& argument, const ArrayForm& form, const Contents& formula,
                   bool is_expected, const Scope& scope, const ArgumentBytes& others, std::string& packed) {
    std::optional<ArgumentScope> wider;
    if (formula.kind != Contents::Kind::random) wider.emplace(job, formula, scope, others);
    for (const Field& field : form.type.fields) {
        const std::optional<FieldPart> part = part_given_by(formula, field);
        if (!part) continue;
        const std::size_t width = size_of(field.type);
        const std::size_t count = form.items() * part->count;
        const std::span<char> column = form.column_in(packed, field);
        std::string apart(part->count == field.count ? 0 : count * width, '\0');
        const std::span<char> numbers = apart.empty() ? column : apart;
        if (wider) {
            evaluate_elements(
                is_expected ? only_where_compared(formula.text, form, part->count) : formula.text,
                wider->scope, field.type, numbers.data(), count);
        } else {
            const std::string& path = formula.member.size() > field.path.size() ? formula.member : field.path;
            fill_at_random(argument.name + path, field.type, argument.fill.random_scale, numbers);
        }
        if (field.is_pointer) check_pointers(job, scope, formula.text, numbers);
        for (std::size_t k = 0; k < apart.size() / width; ++k) {
            const std::size_t place =
                k / part->count * field.count + part->first + k % part->count * part->step;
            std::memcpy(&column[place * width], &apart[k * width], width);
        }
    }
}

/// The padding that a file leaves out is zero in a fill, and stays as it was in an expected output.
std::string contents_of_file(const Job& job, const Argument& argument, const ArrayForm& form,
                             const Contents& contents, const std::string* before) {
    FileContents file = read_data_file(job, argument, contents, form);
    if (file.place == form.whole()) return std::move(file.packed);
    std::string packed = before == nullptr ? std::string(form.packed_bytes(), '\0')
                         : before->empty() ? poisoned(form)
                                           : *before;
    const ArrayForm own{form.type, file.place.length};
    for (const Field& field : form.type.fields)
        scatter(form.column_in(packed, field), form.shape, file.place, field.packed_size(),
                own.column(file.packed, field));
    return packed;
}

/// `before` is the array's initial contents if these are its expected ones.
std::string make_contents(const Job& job, const Argument& argument, const Scope& scope,
                          const ArgumentBytes& others, const std::string* before) {
    const Contents& contents = before != nullptr ? argument.expect : argument.fill;
    const ArrayForm form = form_of(job, argument, scope);
    if (contents.is_file()) return contents_of_file(job, argument, form, contents, before);
    std::string packed(form.packed_bytes(), '\0');
    if (contents.kind == Contents::Kind::none || packed.empty()) return packed;
    for (const Contents& formula : formulas_of(contents))
        apply_formula(job, argument, form, formula, before != nullptr, scope, others, packed);
    return packed;
}

void store_value(const Argument& argument, const Field& field, const Expression& expression,
                 const Scope& scope, char* place) {
    if (is_floating(field.type))
        return store_number(field.type, place, 0, evaluate_number(expression, scope));
    const std::int64_t value = evaluate_integer(expression, scope);
    store_integer(field.type, place, 0, value);
    if (load_number(field.type, place, 0) == static_cast<double>(value)) return;
    fail_at(expression.origin, fmt::format("{} does not fit in '{}{}{}', which is {}", value, argument.name,
                                           field.path.empty() ? "" : ".", field.path, name_of(field.type)));
}

}  // namespace

std::string scalar_bytes(const Job& job, const Argument& argument, const Scope& scope) {
    const ItemType type = item_type(argument, scope);
    std::string packed(type.packed_size(), '\0');
    const Field& first = type.fields.front();
    const std::vector<Expression>& lanes = argument.value;
    if (lanes.size() > 1 && lanes.size() != first.count) {
        fail_at(lanes.front().origin,
                fmt::format("'value' has {} elements, but {} has {}", lanes.size(), type.name, first.count));
    }
    const std::size_t given = lanes.size() == 1 && !first.is_complex ? first.count : lanes.size();
    for (std::size_t k = 0; k < given; ++k)
        store_value(argument, first, lanes[k % lanes.size()], scope, &packed[k * size_of(first.type)]);
    if (!lanes.empty()) return packed;

    for (const Contents& formula : formulas_of(argument.fill)) {
        const ArgumentScope wider(job, formula, scope, {});
        for (const Field& field : type.fields) {
            const FieldPart part = part_given_by(formula, field).value_or(FieldPart{.count = 0});
            for (std::size_t k = 0; k < part.count; ++k) {
                char* place =
                    &packed[field.packed_offset + (part.first + k * part.step) * size_of(field.type)];
                store_value(argument, field, formula.text, wider.scope, place);
                if (field.is_pointer)
                    check_pointers(job, scope, formula.text, {place, sizeof(std::uint64_t)});
            }
        }
    }
    return packed;
}

std::string initial_contents(const Job& job, const Argument& argument, const Scope& scope,
                             const ArgumentBytes& others) {
    const bool unfilled_scratch =
        argument.access == Access::scratch && argument.fill.kind == Contents::Kind::none;
    if (!has_buffer(argument) || argument.access == Access::write || unfilled_scratch) return "";
    return make_contents(job, argument, scope, others, nullptr);
}

ArgumentBytes initial_contents(const Job& job, const Scope& scope) {
    ArgumentBytes initial(job.arguments.size());
    // Expressions come last, since they may index the others.
    for (const bool expressions : {false, true}) {
        for (std::size_t k = 0; k < initial.size(); ++k) {
            const Argument& argument = job.arguments[k];
            if (expressions_in(argument.fill).empty() != expressions)
                initial[k] = initial_contents(job, argument, scope, initial);
        }
    }
    return initial;
}

bool type_follows_a_parameter(const Job& job, const Argument& argument) {
    return std::ranges::any_of(names_in_type(argument),
                               [&](const std::string& name) { return names_a_parameter(job, {name}); });
}

ArgumentBytes stated_outputs(const Job& job, const Scope& scope, const ArgumentBytes& initial) {
    ArgumentBytes expected(job.arguments.size());
    for (std::size_t k = 0; k < expected.size(); ++k) {
        const Argument& argument = job.arguments[k];
        if (argument.expect.kind == Contents::Kind::none) continue;
        expected[k] = make_contents(job, argument, scope, initial, &initial[k]);
        // Where the type is tuned, the job means the values themselves, and not what is left of them.
        if (!type_follows_a_parameter(job, argument) || argument.expect.kind == Contents::Kind::raw_file)
            continue;
        const ItemType type = item_type(argument, scope);
        if (type.is_struct() || is_floating(type.fields.front().type)) continue;
        Argument wide = argument;
        wide.type_text = {};
        wide.type = ElementType::int64;
        wide.lanes = type.fields.front().count;
        const std::string nothing;
        require_room_for(argument.name, wide.type, make_contents(job, wide, scope, initial, &nothing),
                         type.fields.front().type);
    }
    return expected;
}

std::vector<compute::Sample> formula_samples(const Job& job, const Scope& scope,
                                             const ArgumentBytes& initial) {
    if (!job.compute || job.verify.against != Verification::Against::baseline) return {};
    std::deque<std::string> scalars;
    std::vector<const void*> contents(job.compute->operands.size());
    for (std::size_t k = 0; k < contents.size(); ++k) {
        const Argument& argument = job.arguments[k];
        contents[k] =
            (argument.is_scalar() ? scalars.emplace_back(scalar_bytes(job, argument, scope)) : initial[k])
                .data();
    }
    return compute::reference_samples(*job.compute, scope, contents);
}

void repeat_first_element(std::span<char> array, ElementType type) {
    for (std::size_t done = size_of(type); done < array.size(); done *= 2)
        std::memcpy(&array[done], array.data(), std::min(done, array.size() - done));
}

void fill_with_poison(std::span<char> array, ElementType type) {
    poison_of(type).copy(array.data(), array.size());
    repeat_first_element(array, type);
}

bool names_argument(std::string_view name, const Argument& argument) {
    return name.substr(0, name.find('.')) == argument.name && !name.starts_with("device.");
}

bool names_a_parameter(const Job& job, const Expression& expression) {
    return std::ranges::any_of(names_in(expression), [&](const std::string& name) {
        return std::ranges::find(job.parameters, name, &Parameter::name) != job.parameters.end();
    });
}

std::string contents_key(const Job& job, const Argument& argument, const Scope& scope) {
    Hasher key;
    const ArrayForm form = form_of(job, argument, scope);
    for (const std::uint64_t axis : form.shape) key.add(std::to_string(axis));
    if (!argument.has_plain_type()) key.add(form.type.signature());
    if (!argument.compared.empty())
        key.add(shape_text(form.compared.start)).add(shape_text(form.compared.length));
    for (const Contents* contents : {&argument.fill, &argument.expect}) {
        for (const Expression& expression : expressions_in(*contents)) {
            for (const std::string& name : names_in(expression)) {
                for (const Argument& other : job.arguments) {
                    if (other.is_scalar() && names_argument(name, other))
                        key.add(scalar_bytes(job, other, scope));
                }
                if (const auto value = scope.values.find(name); value != scope.values.end())
                    key.add(to_text(value->second));
            }
        }
    }
    return key.digest();
}

}  // namespace tutti::detail
