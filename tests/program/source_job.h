#pragma once

#include <map>
#include <set>
#include <string>

#include "program/program.h"

namespace tutti::detail::testing {

/// A bundled job whose kernel is the file main.c, in any language.
inline Job source_job(std::map<std::string, std::string> files, Language language = Language("cuda")) {
    Job job;
    job.files = std::move(files);
    job.kernel = {{{language, {"main.c"}}}, {Stage{{"kernel"}}}};
    return job;
}

inline Program program_of(const Job& job, const NamedValues& configuration) {
    const DeviceModel device = generic_device(backend_of(job.kernel.sources[0].language));
    return ProgramMaker(job).make(Role::kernel, {}, configuration, device, "toolchain");
}

/// How many programs the values 0 to 3 of one parameter make.
inline std::size_t programs_over(const Job& job, const std::string& name = "tile") {
    std::set<std::string> keys;
    for (std::int64_t value = 0; value < 4; ++value) keys.insert(program_of(job, {{name, value}}).key);
    return keys.size();
}

}  // namespace tutti::detail::testing
