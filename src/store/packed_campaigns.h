#pragma once

#include <string>
#include <vector>

#include "store/results.h"

// HDF5 takes milliseconds to read a campaign, however small. So a file of many small ones holds them a second
// time, as a compressed journal.

namespace tutti::detail {

struct PackedCampaigns {
    std::vector<unsigned char> deflated;  ///< Empty if they are not many and small.
    std::uint64_t size = 0;               ///< Of the journal.

    bool operator==(const PackedCampaigns&) const = default;
};

PackedCampaigns pack_campaigns(const std::vector<Campaign>& campaigns);
/// `results` has its devices, and no campaigns yet. Throws std::runtime_error if the bytes are damaged.
void unpack_campaigns(const PackedCampaigns& packed, Results& results);

}  // namespace tutti::detail
