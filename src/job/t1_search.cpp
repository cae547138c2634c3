#include <fmt/core.h>

#include <array>
#include <map>

#include "job/sections.h"
#include "job/t1_reader.h"

namespace tutti {
namespace {

/// Of two budgets of one kind, the smaller is reached first.
void add_budget(const std::string& key, const Node& amount, Node& search) {
    amount.positive_amount();
    for (Node& known : search.children) {
        if (known.key != key) continue;
        if (amount.amount() < known.amount()) known.value = amount.value;
        return;
    }
    search.add(key, amount.value, amount.origin);
}

void translate_attribute(T1Reader& reader, const Node& attribute, Node& search) {
    const std::string& name = reader.at(attribute, {"Name"}).text();
    const Node& value = reader.at(attribute, {"Value"});
    if (name == "max_fevals" || name == "time_limit" || name == "fraction") {
        add_budget(name == "max_fevals" ? "max_evaluations" : name, value, search);
    } else if (lower_case(name) == "seed" && search.find("seed") == nullptr) {
        search.add("seed", value.scalar(), value.origin);
    } else {
        reader.warn_at(attribute, fmt::format("the search attribute '{}' is not used", name));
    }
}

void translate_strategy(T1Reader& reader, const Node& name, Node& search) {
    static const std::map<std::string, std::string> strategies{
        {"deterministic", "brute_force"},
        {"brute_force", "brute_force"},
        {"random", "random_sample"},
        {"random_sample", "random_sample"},
    };
    const auto found = strategies.find(lower_case(name.text()));
    if (found == strategies.end()) {
        reader.warn_at(name,
                       fmt::format("tutti has no search '{}', and uses its strategy 'auto'", name.text()));
        return;
    }
    search.add("strategy", found->second, name.origin);
}

}  // namespace

void translate_search(T1Reader& reader, const Node& root, Node& search) {
    if (const Node* budgets = reader.find(root, {"Budget"})) {
        for (const Node* budget : budgets->elements()) {
            const std::array keys{"max_evaluations", "fraction", "time_limit"};
            const std::size_t kind =
                T1Reader::choice(reader.at(*budget, {"Type"}),
                                 {"ConfigurationCount", "ConfigurationFraction", "TuningDuration"});
            add_budget(keys.at(kind), reader.at(*budget, {"BudgetValue"}), search);
        }
    }
    const Node* table = reader.find(root, {"Search"});
    if (table == nullptr) return;
    if (const Node* attributes = reader.find(*table, {"Attributes"})) {
        for (const Node* attribute : attributes->elements()) translate_attribute(reader, *attribute, search);
    }
    const Node& name = reader.at(*table, {"Name"});
    // Without a budget KTT's random search covers the space, where random_sample would stop at a tenth.
    const bool has_budget = search.children.size() > (search.find("seed") != nullptr ? 1U : 0U);
    if (lower_case(name.text()) == "random" && !has_budget) search.add("fraction", 1.0, name.origin);
    translate_strategy(reader, name, search);
}

}  // namespace tutti
