#pragma once

#include <string>
#include <vector>

#include "backends/traits.h"
#include "evaluation/request.h"
#include "worker/application/kept_command.h"

namespace tutti::detail {

/// What one run that was right gave.
struct RunFigures {
    double time_ms = 0;
    double wall_ms = 0;
    std::vector<double> metrics;  ///< One for each of Application::metrics.
};

/// One configuration of an application, built and ready to run.
class ApplicationRun {
public:
    /// `position` is the configuration's in the request. The arguments outlive this object.
    ApplicationRun(const Job& job, const DeviceInfo& device, const Request& request, std::uint32_t position,
                   const Announce& announce);

    /// Runs it in a fresh folder, and verifies it. A failure is a DeviceError that harms no later run.
    RunFigures run_once(Phases& phases) const;
    /// Whether the command `verify` passes on the files alone, as it does if they hold an earlier run's
    /// output.
    bool is_verified_without_a_run() const;
    /// Equal for configurations that run the same files in the same way.
    const std::string& identity() const { return identity_; }

private:
    KeptCommand command_in(const std::string& folder, const CommandTemplate& words) const;
    void check_patterns(const KeptResult& result) const;
    void check_files(const std::string& folder) const;
    void check_by_command(const std::string& folder, const KeptResult& result) const;
    double read_figure(const std::string& name, const Expression& pattern, const KeptResult& result) const;
    void begin(Step::Activity activity, double seconds) const { announce_({activity, position_, seconds}); }

    const MeasureSettings& limits_;
    bool verifies_;
    const Application& application_;
    std::uint32_t position_;
    const Announce& announce_;
    Scope scope_;
    FolderImage built_;
    std::string identity_;
};

}  // namespace tutti::detail
