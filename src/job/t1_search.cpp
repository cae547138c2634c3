#include <fmt/core.h>

#include <array>

#include "job/sections.h"
#include "job/t1_reader.h"

namespace tutti::detail {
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

/// `options` is null unless the strategy is one of Kernel Tuner's, whose options carry over by name.
void translate_attribute(T1Reader& reader, const Node& attribute, Node& search, Node* options) {
    const std::string& name = reader.at(attribute, {"Name"}).text();
    const Node& value = reader.at(attribute, {"Value"});
    if (name == "max_fevals" || name == "time_limit" || name == "fraction") {
        add_budget(name == "max_fevals" ? "max_evaluations" : name, value, search);
    } else if (lower_case(name) == "seed" && search.find("seed") == nullptr) {
        search.add("seed", value.scalar(), value.origin);
    } else if (options != nullptr && options->find(name) == nullptr && name != "constraint_aware") {
        options->add(name, value.scalar(), value.origin);
    } else {
        reader.warn_at(attribute, fmt::format("the search attribute '{}' is not used", name));
    }
}

bool is_kernel_tuner_strategy(const std::string& name) {
    return lists_name(
        {"genetic_algorithm", "diff_evo", "pso", "firefly_algorithm", "simulated_annealing", "dual_annealing",
         "basinhopping", "minimize", "greedy_ils", "greedy_mls", "ordered_greedy_mls", "mls", "bayes_opt"},
        name);
}

void translate_strategy(T1Reader& reader, const Node& table, Node& search) {
    const Node& given = reader.at(table, {"Name"});
    const std::string name = lower_case(given.text());
    Node options{Node::Kind::table, "options", given.origin};
    if (const Node* attributes = reader.find(table, {"Attributes"})) {
        for (const Node* attribute : attributes->elements()) {
            translate_attribute(reader, *attribute, search,
                                is_kernel_tuner_strategy(name) ? &options : nullptr);
        }
    }
    if (name == "random") {
        // Without a budget KTT's random search covers the space, where random_sample would stop at a tenth.
        const bool has_budget = search.children.size() > (search.find("seed") != nullptr ? 1U : 0U);
        if (!has_budget) search.add("fraction", 1.0, given.origin);
        search.add("strategy", std::string("random_sample"), given.origin);
    } else if (name == "deterministic") {
        search.add("strategy", std::string("brute_force"), given.origin);
    } else if (is_kernel_tuner_strategy(name) || lists_name({"auto", "brute_force", "random_sample"}, name)) {
        search.add("strategy", name, given.origin);
    } else {
        reader.warn_at(given,
                       fmt::format("tutti has no search '{}', and uses its strategy 'auto'", given.text()));
    }
    if (!options.children.empty()) search.children.push_back(options);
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
    if (const Node* table = reader.find(root, {"Search"})) translate_strategy(reader, *table, search);
}

}  // namespace tutti::detail
