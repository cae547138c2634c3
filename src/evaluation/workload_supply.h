#pragma once

#include <future>
#include <memory>
#include <optional>

#include "evaluation/device_context.h"
#include "evaluation/workload.h"
#include "evaluation/workload_cache.h"

namespace tutti::detail {

/// Whether the size or type of any buffer depends on the configuration.
bool sizes_vary(const Job& job);

/// Makes inputs and expected outputs, and keeps them on the device for as long as configurations can share
/// them.
class WorkloadSupply {
public:
    WorkloadSupply(DeviceContext& context, WorkloadCache cache);

    /// Fills the arrays of the first workload, and starts its host reference in the background. A preview
    /// gets these arrays, which expect nothing. Only the first call has an effect.
    void prepare(const Request& request, const Scope& scope);
    bool awaits_reference() const;

    /// Throws InputError for what no configuration could mend, and DeviceError for the rest.
    Workload workload_for(const Request& request, const CompiledConfiguration& trial, const Scope& scope);
    /// A host reference runs with the scalars of the first configuration that needs it. If this scope's are
    /// others, the next workload_for runs it anew and the answer is true.
    bool renew_for_scalars(const Scope& scope);

private:
    /// The code that gives the expected outputs, and the values that it runs with.
    struct ExpectedSource {
        const Binary* binary = nullptr;
        Scope scope;
        std::string key;  ///< All that its outputs depend on, other than the trial's inputs.
    };

    /// Filled arrays, before anything is expected of them.
    struct Inputs {
        std::string key;
        std::shared_ptr<const ArgumentBytes> initial;
        std::optional<Workload> workload;
        std::string reference_key;  ///< Of the ExpectedSource that `reference` runs.
        std::future<ArgumentBytes> reference;
    };

    std::optional<ExpectedSource> expected_source(const Request& request, const CompiledConfiguration& trial,
                                                  const Scope& scope) const;
    std::string inputs_key(const Scope& scope) const;
    std::string scalars_key(const Scope& scope) const;
    bool has_host_reference() const;
    /// Whether there is also room for copies on the device.
    bool check_fit(const Scope& scope) const;
    std::string problem_key(const Request& request, const Scope& scope) const;
    Workload upload(const Scope& scope, const ArgumentBytes& initial);
    Workload preview_workload(const Request& request, const Scope& scope);
    Workload make_workload(const Request& request, const std::optional<ExpectedSource>& source,
                           const Scope& scope, const std::string& key);
    ArgumentBytes expected_outputs(const std::optional<ExpectedSource>& source, const Scope& scope,
                                   Inputs& inputs);
    /// Runs the source in `ready` if that suits it. With `is_watched`, it announces its steps; without, it
    /// may be called from another thread.
    ArgumentBytes compute_expected(const ExpectedSource& source, const Scope& scope,
                                   const ArgumentBytes& initial, const Workload* ready, bool is_watched);
    void keep_for_restarts(const std::string& key, std::shared_ptr<const ArgumentBytes> initial,
                           const ArgumentBytes& expected);

    DeviceContext& context_;
    WorkloadCache cache_;
    std::string key_;  ///< Of `current_`: all that its inputs and expected outputs depend on.
    std::string pinned_scalars_;
    std::optional<Workload> current_;
    bool has_previewed_ = false;
    std::future<void> caching_;
    Inputs prepared_;  ///< Last, since its thread uses the rest.
};

}  // namespace tutti::detail
