#include "program/tuner_macros.h"

#include <algorithm>
#include <set>

#include "job/sections.h"
#include "program/prepare.h"
#include "program/tokens.h"

namespace tutti::detail {

std::vector<std::string> tuner_macro_names(const Job& job) {
    if (!job.kernel_tuner_macros) return {};
    std::vector<std::string> names{"kernel_tuner", "grid_size_x",  "grid_size_y", "grid_size_z",
                                   "block_size_x", "block_size_y", "block_size_z"};
    const std::vector<std::string> integer_types{"int", "unsigned", "uint", "long", "size_t", "auto"};
    std::set<std::string> named;
    std::vector<std::string> taken = names_of(job.parameters);
    for (const auto& [path, bytes] : job.files) {
        if (is_data_file(job, path)) continue;
        const pp::Tokens tokens = pp::tokenize(bytes);
        for (std::size_t k = 0; k < tokens.size(); ++k) {
            if (!lists_name(names, tokens[k].text)) continue;
            named.insert(tokens[k].text);
            if (k > 0 && lists_name(integer_types, tokens[k - 1].text)) taken.push_back(tokens[k].text);
        }
    }
    bool may_name_any = false;
    for (const Source& source : job.kernel.sources) {
        may_name_any = may_name_any || !source.generator.empty();
        for (const Expression& option : source.options) {
            const std::size_t equals = std::min(option.text.find('='), option.text.size());
            if (option.text.starts_with("-D")) taken.push_back(option.text.substr(2, equals - 2));
            for (const std::string& word : pp::words_in(option.text.substr(equals))) named.insert(word);
        }
    }
    std::erase_if(names, [&](const std::string& name) {
        return lists_name(taken, name) || (!may_name_any && !named.contains(name));
    });
    return names;
}

NamedValues tuner_macro_values(const std::vector<std::string>& names, const Stage& stage, Scope scope) {
    scope.values.try_emplace("step", std::int64_t{0});
    NamedValues values;
    for (const std::string& name : names) {
        std::int64_t value = 1;
        if (name != "kernel_tuner") {
            if (stage.block.empty()) continue;
            const std::size_t axis = name.back() - 'x';
            if (name.starts_with("block")) {
                value = evaluate_integer(stage.block.at(axis), scope);
            } else if (axis < stage.problem_size.size()) {
                const std::int64_t divisor = evaluate_integer(stage.grid_div.at(axis), scope);
                const std::int64_t size = evaluate_integer(stage.problem_size[axis], scope);
                // The launch refuses what is not positive.
                if (size > 0 && divisor > 0) value = (size - 1) / divisor + 1;
            }
        }
        values.emplace_back(name, value);
    }
    return values;
}

}  // namespace tutti::detail
