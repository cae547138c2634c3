#pragma once

#include <algorithm>
#include <functional>
#include <map>

#include "coordinator/plan.h"

namespace tutti::detail {

/// Actions to take at set times. Those for the same time keep their order.
class Timeline {
public:
    double now() const { return now_; }
    double next() const { return actions_.empty() ? never : actions_.begin()->first; }
    void at(double time, std::function<void()> action) { actions_.emplace(time, std::move(action)); }
    void after(double seconds, std::function<void()> action) { at(now_ + seconds, std::move(action)); }
    void move_to(double time) { now_ = std::max(now_, time); }

    void run_next() {
        auto node = actions_.extract(actions_.begin());
        move_to(node.key());
        node.mapped()();
    }

private:
    double now_ = 0;
    std::multimap<double, std::function<void()>> actions_;
};

}  // namespace tutti::detail
