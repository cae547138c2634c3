#include "coordinator/campaign/early_stop.h"

#include <algorithm>
#include <cctype>

namespace tutti::detail {
namespace {

constexpr std::size_t failures_before_spot_checks = 8;
constexpr std::size_t spot_check_count = 16;

/// The status and, for a compiler's message, its first error without the numbers.
std::string symptom_of(const Measurement& measurement) {
    std::string symptom(name_of(measurement.status));
    const std::size_t start = measurement.message.find("error");
    if (measurement.status != Status::compile_error || start == std::string::npos) return symptom;
    std::string line = measurement.message.substr(start, measurement.message.find('\n', start) - start);
    line.erase(0, line.rfind(": ") + 1);  // What comes before may name a temporary file.
    std::erase_if(line, [](unsigned char letter) { return std::isdigit(letter) != 0; });
    return symptom + line;
}

}  // namespace

void EarlyStop::disarm() {
    is_armed_ = false;
    spot_checks_.clear();
}

void EarlyStop::observe(Index index, const Measurement& measurement, Search& search, const Space& space,
                        std::uint64_t seed) {
    if (!is_armed_) return;
    if (measurement.status == Status::ok) return disarm();
    if (failures_++ == 0) symptom_ = symptom_of(measurement);
    if (symptom_ != symptom_of(measurement)) return disarm();

    // A search with nothing left to try ends by itself, with the usual summary.
    if (spot_checks_.erase(index) > 0) has_given_up_ = spot_checks_.empty() && search.unfinished() > 0;
    if (failures_ == failures_before_spot_checks) {
        const bool is_slow =
            measurement.status == Status::timeout || measurement.status == Status::compile_timeout;
        choose_spot_checks(is_slow ? spot_check_count / 2 : spot_check_count, search, space, seed);
    }
}

void EarlyStop::choose_spot_checks(std::size_t count, Search& search, const Space& space,
                                   std::uint64_t seed) {
    Shuffle shuffle(space, seed + search.finished());
    while (spot_checks_.size() < count && search.can_propose()) {
        const auto index = shuffle.next();
        if (!index) break;
        if (search.add(*index) && search.is_pending(*index)) spot_checks_.insert(*index);
    }
    // Where the budget is all handed out, what is already on its way has to do.
    std::vector<Index> pending = search.pending();
    std::ranges::shuffle(pending, Random(seed));
    for (; spot_checks_.size() < count && !pending.empty(); pending.pop_back())
        spot_checks_.insert(pending.back());
}

}  // namespace tutti::detail
