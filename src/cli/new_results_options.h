#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>

#include "cli/command.h"
#include "core/error.h"
#include "exchange/import.h"
#include "report/text.h"
#include "store/store.h"

namespace tutti::detail {

/// The options that say which way another tuner's objective goes.
struct DirectionOptions {
    bool maximize = false;
    bool minimize = false;

    void declare(Options& options) {
        options.add("--maximize", &maximize, "A higher value of the other tuner's objective is better");
        options.add("--minimize", &minimize, "A lower value of it is better");
    }

    Direction direction() const {
        if (maximize && minimize) throw InputError("give --maximize or --minimize, not both");
        return {.maximize = maximize || minimize ? std::optional(maximize) : std::nullopt, .is_needed = true};
    }
};

/// The output of a command that writes a whole results file.
struct NewResults {
    std::string path;
    bool overwrite = false;

    void declare(Options& options) {
        options.require("-o,--output", &path, "The results file to write");
        options.add("--overwrite", &overwrite, "Replace the output if it exists");
    }

    /// Saves what `make` gives and prints what that holds. An existing output is refused before the work.
    int write(const std::function<Results()>& make) const {
        if (!overwrite) refuse_existing_results(path);
        const Results results = make();
        save_results(path, results, overwrite);
        std::uint64_t total = 0;
        std::uint64_t valid = 0;
        for (const Campaign& campaign : results.campaigns) {
            total += campaign.trials.size();
            for (const Trial& trial : campaign.trials)
                valid += trial.measurement.status == Status::ok ? 1 : 0;
        }
        fmt::print("{}: {}, {} valid, in {}\n", path, counted(total, "result"), count_text(valid),
                   counted(results.campaigns.size(), "campaign"));
        return exit_done;
    }
};

}  // namespace tutti::detail
