// The man pages and bash completion, which the build makes from the commands' own declarations.

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <sstream>

#include "cli/command.h"
#include "core/files.h"
#include "core/version.h"
#include "job/document.h"

namespace tutti::detail {
namespace {

/// Only notes what a command declares.
class DeclaredOptions final : public Options {
public:
    struct Entry {
        std::vector<std::string> names;
        std::string help;
        bool takes_value = false;
        bool is_required = false;

        bool is_positional() const { return !names.front().starts_with('-'); }
    };

    explicit DeclaredOptions(const Command& command) { command.declare(*this); }

    void add(const std::string& names, Target target, const std::string& help) override {
        const bool is_flag =
            std::holds_alternative<bool*>(target) || std::holds_alternative<std::optional<bool>*>(target);
        Entry entry{{}, help, !is_flag};
        std::istringstream list(names);
        for (std::string name; std::getline(list, name, ',');) entry.names.push_back(name);
        entries.push_back(std::move(entry));
    }
    void require(const std::string& names, Target target, const std::string& help) override {
        add(names, target, help);
        entries.back().is_required = true;
    }

    std::vector<Entry> entries;
};

std::string roff(std::string_view text) {
    std::string escaped = "\\&";
    for (const char letter : text) {
        if (letter == '\\')
            escaped += "\\e";
        else if (letter == '-')
            escaped += "\\-";
        else if (letter == '\'')
            escaped += "\\(aq";
        else if (letter == '`')
            escaped += "\\(ga";
        else if (letter == '\n')
            escaped += "\n\\&";
        else
            escaped += letter;
    }
    return escaped;
}

std::string page_start(const std::string& title, std::string_view summary) {
    return fmt::format(".TH {} 1 \"\" \"tutti {}\"\n.SH NAME\n{} \\- {}\n", title, version_number(), title,
                       roff(summary));
}

std::string command_page(const Command& command) {
    std::string synopsis = "[OPTIONS]";
    std::string options;
    for (const DeclaredOptions::Entry& entry : DeclaredOptions(command).entries) {
        const std::string value = entry.takes_value && !entry.is_positional() ? " VALUE" : "";
        const std::string usage = entry.names.back() + value;
        if (entry.is_required) synopsis += " " + usage;
        if (!entry.is_required && entry.is_positional()) synopsis += " [" + usage + "]";
        options +=
            fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", roff(join(entry.names, ", ")), value, roff(entry.help));
    }
    return page_start(std::string("tutti-") + command.name, command.summary) +
           fmt::format(
               ".SH SYNOPSIS\n\\fBtutti {}\\fR {}\n.SH OPTIONS\n{}.SH EXAMPLES\n.nf\n{}\n.fi\n.SH SEE "
               "ALSO\n.BR tutti (1)\n",
               roff(command.name), roff(synopsis), options, roff(command.examples));
}

std::string main_page(const std::vector<const Command*>& commands) {
    std::string page = page_start("tutti", program_summary) +
                       ".SH SYNOPSIS\n\\fBtutti\\fR COMMAND [OPTIONS]\n.SH COMMANDS\n";
    for (const Command* command : commands)
        page += fmt::format(".TP\n.BR tutti\\-{} (1)\n{}\n", command->name, roff(command->summary));
    return page +
           ".SH EXIT STATUS\n0 when done, 1 on failure, 2 for a bad job, file or flag, and 75 when a signal "
           "stopped a run that can be resumed.\n.SH SEE ALSO\nThe manual in share/doc/tutti.\n";
}

std::string bash_completion(const std::vector<const Command*>& commands) {
    std::string names = "--help --version";
    std::string cases;
    for (const Command* command : commands) {
        std::string flags = "--help";
        for (const DeclaredOptions::Entry& entry : DeclaredOptions(*command).entries) {
            if (!entry.is_positional()) flags += " " + join(entry.names, " ");
        }
        names += std::string(" ") + command->name;
        cases += fmt::format("            {}) words='{}' ;;\n", command->name, flags);
    }
    return fmt::format(R"(# Completes tutti's commands and flags. Anything else is completed as a file name.
_tutti() {{
    local current=${{COMP_WORDS[COMP_CWORD]}} words=''
    if ((COMP_CWORD == 1)); then
        words='{}'
    elif [[ $current == -* ]]; then
        case ${{COMP_WORDS[1]}} in
{}        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _tutti tutti
)",
                       names, cases);
}

int write_manual(const std::filesystem::path& folder) {
    std::vector<const Command*> commands = Command::all();
    std::erase_if(commands, [](const Command* command) { return *command->summary == '\0'; });
    std::filesystem::create_directories(folder / "man1");
    write_file(folder / "man1/tutti.1", main_page(commands));
    for (const Command* command : commands)
        write_file(folder / fmt::format("man1/tutti-{}.1", command->name), command_page(*command));
    write_file(folder / "tutti.bash", bash_completion(commands));
    return exit_done;
}

const Command internal_manual_command{"internal-manual", "", "", [](Options& options) -> Command::Action {
                                          const auto folder = std::make_shared<std::string>();
                                          options.require("folder", folder.get(), "");
                                          return [=] { return write_manual(*folder); };
                                      }};

}  // namespace
}  // namespace tutti::detail
