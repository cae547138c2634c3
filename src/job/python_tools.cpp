#include "job/python_tools.h"

#include <fstream>

#include "backends/traits.h"
#include "core/error.h"

namespace tutti::detail {

PythonTools::PythonTools(Language language, const std::string& interpreter)
    : start_{interpreter.empty() ? "python3" : interpreter} {
    for (const auto& [name, text] : traits_of(language).python.value().scripts) {
        const std::string path = folder_.path() + "/" + name;
        if (!(std::ofstream(path) << text << std::flush)) fail_with_errno("cannot write " + path);
        if (start_.size() == 1) start_.push_back(path);
    }
}

std::vector<std::string> PythonTools::command(const std::vector<std::string>& words) const {
    std::vector<std::string> all = start_;
    all.insert(all.end(), words.begin(), words.end());
    return all;
}

CommandResult PythonTools::run(const std::vector<std::string>& words, std::string_view input) const {
    constexpr double patience_seconds = 120;
    return run_command({.command = command(words)}, patience_seconds, input);
}

}  // namespace tutti::detail
