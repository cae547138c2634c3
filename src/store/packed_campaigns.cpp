#include "store/packed_campaigns.h"

#include <zlib.h>

#include <stdexcept>

#include "store/journal.h"

namespace tutti::detail {
namespace {

bool are_many_and_small(const std::vector<Campaign>& campaigns) {
    constexpr std::size_t many = 64;
    constexpr std::size_t most_rows_each = 200;
    std::size_t rows = 0;
    for (const Campaign& campaign : campaigns) rows += campaign.trials.size();
    return campaigns.size() > many && rows <= most_rows_each * campaigns.size();
}

}  // namespace

PackedCampaigns pack_campaigns(const std::vector<Campaign>& campaigns) {
    if (!are_many_and_small(campaigns)) return {};
    std::string journal = encode_header({});
    for (const Campaign& campaign : campaigns) {
        append_frame(campaign.info, journal);
        for (const Trial& trial : campaign.trials) append_frame(trial, journal);
        for (const Final* final : {&campaign.leaders, &campaign.portability}) {
            if (!final->entries.empty() || !final->notes.empty()) append_frame(*final, journal);
        }
        for (const DriftSample& sample : campaign.drift) append_frame(sample, journal);
        for (const Attempt& attempt : campaign.attempts) append_frame(attempt, journal);
    }
    uLongf length = compressBound(journal.size());
    PackedCampaigns packed{std::vector<unsigned char>(length), journal.size()};
    if (compress2(packed.deflated.data(), &length, reinterpret_cast<const Bytef*>(journal.data()),
                  journal.size(), Z_BEST_SPEED) != Z_OK)
        throw std::runtime_error("cannot compress the campaigns");
    packed.deflated.resize(length);
    return packed;
}

void unpack_campaigns(const PackedCampaigns& packed, Results& results) {
    constexpr std::size_t best_ratio_of_deflate = 1032;
    std::string journal(std::min(packed.size, best_ratio_of_deflate * packed.deflated.size()), '\0');
    uLongf length = journal.size();
    if (uncompress(reinterpret_cast<Bytef*>(journal.data()), &length, packed.deflated.data(),
                   packed.deflated.size()) != Z_OK ||
        length != packed.size)
        throw std::runtime_error("its packed campaigns do not decompress");
    apply_journal(journal, results);
}

}  // namespace tutti::detail
