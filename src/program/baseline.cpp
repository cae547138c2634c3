#include "program/baseline.h"

namespace tutti::detail {

bool verifies_against_baseline(const Job& job, Backend backend) {
    if (job.verify.against == Verification::Against::baseline) return true;
    if (!job.verify.reference || job.verify.reference_follows_trial) return false;
    const Source* source = job.verify.reference->source_for(backend);
    return source != nullptr && !is_host_code(source->language);
}

bool time_is_only_objective(const Job& job) { return job.search.objectives == std::vector{Objective{}}; }

}  // namespace tutti::detail
