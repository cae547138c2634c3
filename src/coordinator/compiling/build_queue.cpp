#include "coordinator/compiling/build_queue.h"

#include <algorithm>

namespace tutti::detail {

std::optional<std::string> BuildQueue::remove(const Point& point) {
    const auto found = std::ranges::find(waiting_, point, &Entry::point);
    if (found == waiting_.end()) return std::nullopt;
    std::string key = std::move(found->key);
    waiting_.erase(found);
    return key;
}

void BuildQueue::remove(const std::string& key) {
    std::erase_if(waiting_, [&](const Entry& entry) { return entry.key == key; });
}

std::string BuildQueue::pop() {
    std::string key = std::move(waiting_.front().key);
    waiting_.pop_front();
    if (pops_before_sorting_ > 0) --pops_before_sorting_;
    return key;
}

bool BuildQueue::is_due_for_sorting() const { return pops_before_sorting_ == 0 && waiting_.size() > 1; }

void BuildQueue::sort_slowest_first(const CompileModel& model) {
    for (Entry& entry : waiting_) entry.slowness = model.pessimistic_log_seconds(entry.point);
    std::ranges::stable_sort(waiting_, std::greater{}, &Entry::slowness);
    pops_before_sorting_ = waiting_.size() > 512 ? waiting_.size() / 32 : 1;
}

}  // namespace tutti::detail
