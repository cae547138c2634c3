#include "core/profile.h"

namespace tutti::detail {

const std::vector<std::string>& profiling_names() {
    static const std::vector<std::string> names{"off", "quick", "finalists", "all"};
    return names;
}

const std::vector<std::string>& profile_quantities() {
    static const std::vector<std::string> names{
        array_bytes_extra, "dynamic_shared_bytes", "occupancy",       "waves",        "achieved_occupancy",
        "dram_read_bytes", "dram_write_bytes",     "l1_hit_rate",     "l2_hit_rate",  "bank_conflicts",
        "instructions",    "fp32_operations",      "fp64_operations", "fp32_busy_ms", "fp64_busy_ms",
        "tensor_busy_ms",  "special_busy_ms",      "integer_busy_ms", "l1_busy_ms",   "l2_busy_ms",
        "issue_busy_ms"};
    return names;
}

}  // namespace tutti::detail
