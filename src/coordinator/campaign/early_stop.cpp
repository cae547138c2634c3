#include "coordinator/campaign/early_stop.h"

#include <algorithm>
#include <cctype>

namespace tutti {
namespace {

constexpr std::size_t failures_before_probing = 8;
constexpr std::size_t probe_count = 16;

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
    probes_.clear();
}

void EarlyStop::observe(Index index, const Measurement& measurement, Search& search, const Space& space,
                        std::uint64_t seed) {
    if (!is_armed_) return;
    if (measurement.status == Status::ok) return disarm();
    if (failures_++ == 0) symptom_ = symptom_of(measurement);
    if (symptom_ != symptom_of(measurement)) return disarm();

    if (probes_.erase(index) > 0) has_given_up_ = probes_.empty() && search.unfinished() > 0;
    if (failures_ == failures_before_probing) {
        const bool is_slow =
            measurement.status == Status::timeout || measurement.status == Status::compile_timeout;
        choose_probes(is_slow ? probe_count / 2 : probe_count, search, space, seed);
    }
}

void EarlyStop::choose_probes(std::size_t count, Search& search, const Space& space, std::uint64_t seed) {
    Shuffle shuffle(space.size(), seed + search.finished());
    while (probes_.size() < count && search.can_propose()) {
        const auto index = shuffle.next();
        if (!index) break;
        if (search.add(*index) && search.is_pending(*index)) probes_.insert(*index);
    }
    std::vector<Index> pending = search.pending();
    std::ranges::shuffle(pending, Random(seed));
    for (; probes_.size() < count && !pending.empty(); pending.pop_back()) probes_.insert(pending.back());
}

}  // namespace tutti
