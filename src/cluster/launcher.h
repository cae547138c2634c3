#pragma once

#include <cstdint>
#include <string>

namespace tutti::detail {

/// How this process was started, as far as its launcher tells before MPI is up.
struct RankLaunch {
    enum class Launcher : std::uint8_t { none, srun, other };
    /// What srun offers its tasks for finding each other.
    enum class Interface : std::uint8_t { none, pmi, pmix };

    Launcher launcher = Launcher::none;
    std::string name;  ///< Of the launcher, for messages.
    long rank = 0;
    long ranks = 1;  ///< 0 if the launcher does not say.
    Interface interface = Interface::none;
};

RankLaunch find_launch();

}  // namespace tutti::detail
