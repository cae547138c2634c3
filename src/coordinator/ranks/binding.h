#pragma once

#include <string>
#include <vector>

#include "protocol/messages.h"

namespace tutti::detail {

struct Binding {
    std::vector<Assign> ranks;
    std::vector<std::string> warnings;  ///< Each names the mend.
};

/// Shares out devices and cores. A lone rank drives every device it sees. Otherwise a rank gets one GPU that
/// no other rank has, or else one CPU device, which ranks may share, or else it only compiles.
Binding bind_ranks(const std::vector<Hello>& hellos);

/// The same where ranks list the devices of every backend: each keeps to its first backend that has any.
Binding bind_ranks_without_job(std::vector<Hello> hellos);

/// "rank 3", "ranks 1, 2, 5", or the first few of many.
std::string rank_list(const std::vector<std::size_t>& ranks);

/// "no device was found", with what the ranks said about it.
std::string no_device_message(const std::vector<Hello>& hellos);

/// What `tutti devices` prints.
std::string describe_ranks(const std::vector<Hello>& hellos, const Binding& binding);

}  // namespace tutti::detail
