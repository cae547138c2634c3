#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/device_info.h"
#include "core/folder_image.h"
#include "expr/expression.h"

namespace tutti::detail {

/// Words with `{expression}` parts. One with such parts that comes out empty is dropped.
using CommandTemplate = std::vector<Expression>;
using NamedTemplates = std::vector<std::pair<std::string, Expression>>;

/// A whole program, which commands build and run.
struct Application {
    Origin origin;
    std::vector<Expression> listed_files;  ///< Files, folders and wildcards, as the job has them.
    FolderImage files;                     ///< What those hold, once the job is prepared.
    std::string files_hash;
    std::optional<Backend> backend;  ///< Whose devices it runs on. By default any GPU, or else the CPU.

    std::vector<CommandTemplate> build;
    NamedTemplates build_environment;
    std::vector<std::string> keep;  ///< Wildcards for what a run needs of a build's files. Empty for all.

    CommandTemplate run;
    NamedTemplates environment;
    Expression input;  ///< The file that is the run's standard input.

    Expression time;  ///< A pattern. Empty for the wall time.
    double ms_per_time_unit = 1;
    NamedTemplates metrics;  ///< Patterns. What they capture goes into a measurement's extras.

    std::vector<Expression> expect;  ///< Patterns.
    NamedTemplates expect_files;     ///< A file that the run writes, and the one that it must equal.
    double rtol = 0;                 ///< With either, numbers in those files are compared as numbers.
    double atol = 0;
    CommandTemplate verify;

    bool is_verified() const { return !expect.empty() || !expect_files.empty() || !verify.empty(); }

    template <class Archive>
    void serialize(Archive& archive) {
        archive(origin, listed_files, files, files_hash, backend, build, build_environment, keep, run,
                environment, input, time, ms_per_time_unit, metrics, expect, expect_files, rtol, atol,
                verify);
    }
};

/// "matched with a pattern and checked by a command"
std::string checks_in_words(const Application& application);

}  // namespace tutti::detail
