#pragma once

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

    std::optional<ExpectedSource> expected_source(const Request& request, const CompiledConfiguration& trial,
                                                  const Scope& scope) const;
    std::string inputs_key(const Scope& scope) const;
    std::string scalars_key(const Scope& scope) const;
    bool has_host_reference() const;
    /// Whether there is also room for copies on the device.
    bool check_fit(const Scope& scope) const;
    WorkloadData make_data(const std::optional<ExpectedSource>& source, const Scope& scope);
    ArgumentBytes compute_expected(const ExpectedSource& source, const Scope& scope,
                                   const ArgumentBytes& initial);

    DeviceContext& context_;
    WorkloadCache cache_;
    std::string key_;  ///< Of `current_`: all that its inputs and expected outputs depend on.
    std::string pinned_scalars_;
    std::optional<Workload> current_;
};

}  // namespace tutti::detail
