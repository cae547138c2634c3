#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tutti::detail {

/// Nodes of one kind. Each runs one rank for each GPU, or one rank if it has none.
struct NodeGroup {
    std::uint64_t nodes = 1;
    std::uint64_t gpus = 1;  ///< Of each node.
    std::string gpu_type;
    std::uint64_t cpus = 0;  ///< Of each rank; 0 leaves it to the site.
    std::string memory;      ///< Of each node, as sbatch's --mem takes it.
    std::string partition;
    std::string constraint;
    std::string backend;
    std::string platform;
    std::string device;
    std::optional<bool> compile_only;  ///< By default, if it has no GPUs and another group does.
};

void set_group_key(NodeGroup& group, const std::string& key, const std::string& value);
/// Applies "KEY=VALUE,KEY=VALUE" to the defaults.
NodeGroup parse_group(const std::string& text, NodeGroup defaults);

}  // namespace tutti::detail
