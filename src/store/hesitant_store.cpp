#include "store/hesitant_store.h"

#include <utility>

namespace tutti::detail {

void HesitantStore::begin() {
    has_begun_ = true;
    for (Record& earlier : std::exchange(held_, {})) target_.append(std::move(earlier));
}

void HesitantStore::append(Record record) {
    const auto* run = std::get_if<RunRecord>(&record);
    if (std::holds_alternative<Trial>(record) || (run != nullptr && run->state == RunRecord::State::stopped))
        begin();
    if (has_begun_) return target_.append(std::move(record));
    preview_.apply(record);
    held_.push_back(std::move(record));
}

void HesitantStore::flush() {
    if (has_begun_) target_.flush();
}

void HesitantStore::snapshot() {
    if (has_begun_) target_.snapshot();
}

}  // namespace tutti::detail
