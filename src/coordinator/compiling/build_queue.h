#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/compiling/compile_model.h"

namespace tutti::detail {

/// The programs of one campaign and toolchain that wait for a compile slot.
class BuildQueue {
public:
    void push(std::string key, Point point) { waiting_.push_back({std::move(key), std::move(point)}); }
    /// The key of the waiting program that was asked for with this point.
    std::optional<std::string> remove(const Point& point);
    void remove(const std::string& key);
    std::string pop();

    /// Whether enough has been taken since the last sort to pay for another.
    bool is_due_for_sorting() const;
    void sort_slowest_first(const CompileModel& model);

    std::size_t size() const { return waiting_.size(); }

private:
    struct Entry {
        std::string key;
        Point point;
        double slowness = 0;
    };
    std::deque<Entry> waiting_;
    std::size_t pops_before_sorting_ = 0;
};

}  // namespace tutti::detail
