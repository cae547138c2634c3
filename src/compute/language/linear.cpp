#include "compute/language/linear.h"

#include <algorithm>
#include <cmath>

namespace tutti::detail::compute {
namespace {

/// Larger numbers stay as they are written, so that no sum of them overflows.
bool is_small_multiple(const Term& term, std::int64_t factor) {
    return term.kind == Term::Kind::number &&
           std::abs(static_cast<double>(term.whole) * static_cast<double>(factor)) <= 0x1p40;
}

}  // namespace

void Linear::add(const Term& term, std::int64_t factor) {
    if (factor == 0) return;
    if (is_small_multiple(term, factor)) {
        offset += term.whole * factor;
        return;
    }
    if (term.is("neg")) return add(term.parts[0], -factor);
    if (term.is("+") || term.is("-")) {
        add(term.parts[0], factor);
        return add(term.parts[1], term.is("+") ? factor : -factor);
    }
    for (std::size_t k = 0; term.is("*") && k < 2; ++k) {
        if (is_small_multiple(term.parts[k], factor))
            return add(term.parts[1 - k], factor * term.parts[k].whole);
    }
    const std::string text = text_of(term);
    const auto same =
        std::ranges::find_if(multiples, [&](const Multiple& other) { return text_of(other.term) == text; });
    if (same == multiples.end()) {
        multiples.push_back({term, factor});
        return;
    }
    same->factor += factor;
    if (same->factor == 0) multiples.erase(same);
}

std::int64_t Linear::take(const std::string& variable) {
    const auto found = std::ranges::find_if(multiples, [&](const Multiple& multiple) {
        return multiple.term.kind == Term::Kind::variable && multiple.term.name == variable;
    });
    if (found == multiples.end()) return 0;
    const std::int64_t factor = found->factor;
    multiples.erase(found);
    return factor;
}

Term Linear::term() const {
    Term sum = number(0);
    const auto append = [&](Term part, bool is_negative) {
        sum = sum.is_whole(0) && !is_negative
                  ? std::move(part)
                  : operation(is_negative ? "-" : "+", {std::move(sum), std::move(part)});
    };
    for (const auto& [part, factor] : multiples)
        append(std::abs(factor) == 1 ? part : operation("*", {part, number(std::abs(factor))}), factor < 0);
    if (multiples.empty()) return number(offset);
    if (offset != 0) append(number(std::abs(offset)), offset < 0);
    return sum;
}

Term plus(Term a, Term b) { return Linear(operation("+", {std::move(a), std::move(b)})).term(); }
Term minus(Term a, Term b) { return Linear(operation("-", {std::move(a), std::move(b)})).term(); }

}  // namespace tutti::detail::compute
