#pragma once

#include <memory>
#include <vector>

#include "store/store.h"

namespace tutti::detail {

/// Keeps the records of new results in memory until the job has proved sound: until its first result, a stop,
/// or `begin`. Before that, the target's files stay as they are.
class HesitantStore final : public Store {
public:
    explicit HesitantStore(Store& target) : target_(target) {}
    explicit HesitantStore(std::unique_ptr<Store> target) : owned_(std::move(target)), target_(*owned_) {}

    void begin();

    const Results& results() const override { return has_begun_ ? target_.results() : preview_; }
    Results take_results() override { return has_begun_ ? target_.take_results() : std::move(preview_); }
    void append(Record record) override;
    void flush() override;
    void snapshot() override;

private:
    std::unique_ptr<Store> owned_;
    Store& target_;
    Results preview_;
    std::vector<Record> held_;
    bool has_begun_ = false;
};

}  // namespace tutti::detail
