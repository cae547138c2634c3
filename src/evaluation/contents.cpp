#include "evaluation/contents.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/hash.h"
#include "job/npy.h"

namespace tutti::detail {
namespace {

/// Each element depends only on the argument's name and its index, so all ranks and all sizes agree.
void fill_at_random(const Argument& argument, double scale, std::string& bytes) {
    const std::uint64_t seed = std::stoull(hash_of(argument.name).substr(0, 16), nullptr, 16);
    const bool floating = is_floating(argument.type);
    const int bits = argument.type == ElementType::float32 ? 24 : 53;
    const double unit = std::ldexp(floating ? scale : 100 * scale, -bits);
    const std::size_t count = bytes.size() / size_of(argument.type);
    for (std::size_t i = 0; i < count; ++i) {
        std::uint64_t mixed = seed + (i + 1) * 0x9e3779b97f4a7c15;  // SplitMix64
        mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
        mixed ^= mixed >> 31;
        store_number(argument.type, bytes.data(), i, static_cast<double>(mixed >> (64 - bits)) * unit);
    }
}

/// The scope, with the arguments that `expression` names. `scalars` keeps the bytes of vector scalars alive.
Scope with_arguments(const Job& job, const Expression& expression, const Scope& scope,
                     const ArgumentBytes& arrays, ArgumentBytes& scalars) {
    Scope wider = scope;
    const std::vector<std::string> names = names_in(expression);
    scalars.resize(job.arguments.size());
    for (std::size_t k = 0; k < job.arguments.size(); ++k) {
        const Argument& argument = job.arguments[k];
        if (std::ranges::find(names, argument.name) == names.end()) continue;
        if (argument.is_scalar()) scalars[k] = scalar_bytes(argument, scope);
        const std::string& bytes = argument.is_scalar() ? scalars[k] : arrays[k];
        if (bytes.empty())
            fail_at(expression.origin,
                    "'" + argument.name + "' has no values yet that this expression could use");
        if (!argument.is_scalar() || argument.lanes > 1) {
            wider.arrays[argument.name] = {argument.type, bytes.data(),
                                           bytes.size() / size_of(argument.type)};
        } else if (is_floating(argument.type)) {
            wider.values[argument.name] = load_number(argument.type, bytes.data(), 0);
        } else {
            wider.values[argument.name] = load_integer(argument.type, bytes.data(), 0);
        }
    }
    return wider;
}

std::string make_contents(const Job& job, const Argument& argument, const Contents& contents,
                          const Scope& scope, const ArgumentBytes& others) {
    using Kind = Contents::Kind;
    const Shape shape = shape_of(argument, scope);
    if (contents.kind == Kind::npy_file || contents.kind == Kind::raw_file)
        return read_contents_file(job, argument, contents, shape);
    std::string bytes(byte_size(argument, shape), '\0');
    if (contents.kind == Kind::random) fill_at_random(argument, contents.random_scale, bytes);
    if (contents.kind == Kind::expression) {
        ArgumentBytes scalars;
        evaluate_elements(contents.text, with_arguments(job, contents.text, scope, others, scalars),
                          argument.type, bytes.data(), bytes.size() / size_of(argument.type));
    }
    return bytes;
}

}  // namespace

std::string initial_contents(const Job& job, const Argument& argument, const Scope& scope,
                             const ArgumentBytes& others) {
    const bool unfilled_scratch =
        argument.access == Access::scratch && argument.fill.kind == Contents::Kind::none;
    if (!has_buffer(argument) || argument.access == Access::write || unfilled_scratch) return "";
    return make_contents(job, argument, argument.fill, scope, others);
}

ArgumentBytes initial_contents(const Job& job, const Scope& scope) {
    ArgumentBytes initial(job.arguments.size());
    // Expressions come last, since they may index the others.
    for (const bool expressions : {false, true}) {
        for (std::size_t k = 0; k < initial.size(); ++k) {
            const Argument& argument = job.arguments[k];
            if ((argument.fill.kind == Contents::Kind::expression) == expressions)
                initial[k] = initial_contents(job, argument, scope, initial);
        }
    }
    return initial;
}

ArgumentBytes stated_outputs(const Job& job, const Scope& scope, const ArgumentBytes& initial) {
    ArgumentBytes expected(job.arguments.size());
    for (std::size_t k = 0; k < expected.size(); ++k) {
        const Argument& argument = job.arguments[k];
        if (argument.expect.kind != Contents::Kind::none)
            expected[k] = make_contents(job, argument, argument.expect, scope, initial);
    }
    return expected;
}

void repeat_first_element(std::span<char> array, ElementType type) {
    for (std::size_t done = size_of(type); done < array.size(); done *= 2)
        std::memcpy(&array[done], array.data(), std::min(done, array.size() - done));
}

std::string contents_key(const Job& job, const Argument& argument, const Scope& scope) {
    Hasher key;
    for (const std::uint64_t axis : shape_of(argument, scope)) key.add(std::to_string(axis));
    for (const Contents* contents : {&argument.fill, &argument.expect}) {
        if (contents->kind != Contents::Kind::expression) continue;
        for (const std::string& name : names_in(contents->text)) {
            const auto other = std::ranges::find(job.arguments, name, &Argument::name);
            if (other != job.arguments.end() && other->is_scalar()) key.add(scalar_bytes(*other, scope));
            if (const auto value = scope.values.find(name); value != scope.values.end())
                key.add(to_text(value->second));
        }
    }
    return key.digest();
}

}  // namespace tutti::detail
