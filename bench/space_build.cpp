// Builds a space, for space_build.py. Standard input has one line for each part:
//   parameter NAME VALUES
//   restriction EXPRESSION
// It prints the size, and the CPU seconds of the fastest of several builds.

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <iostream>

#include "space/space.h"

int main() {
    std::vector<tutti::detail::Parameter> parameters;
    std::vector<tutti::detail::Expression> restrictions;
    for (std::string kind, name, text; std::cin >> kind;) {
        if (kind == "parameter") std::cin >> name;
        std::getline(std::cin, text);
        if (kind == "parameter") {
            parameters.push_back({name, tutti::detail::evaluate_list({text}, {})});
        } else {
            restrictions.push_back({text});
        }
    }
    tutti::detail::Index size = 0;
    std::vector<std::clock_t> ticks;
    for (int repeat = 0; repeat < 5; ++repeat) {
        const std::clock_t start = std::clock();
        size = tutti::detail::Space(parameters, restrictions, {}).size();
        ticks.push_back(std::clock() - start);
    }
    fmt::print("{} {}\n", size, static_cast<double>(std::ranges::min(ticks)) / CLOCKS_PER_SEC);
}
