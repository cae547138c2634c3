#include "evaluation/value_dependence.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "core/statistics.h"

namespace tutti::detail {
namespace {

std::vector<GuardedArray*> arrays_updated_in_place(const Job& job, const Workload& workload) {
    std::vector<GuardedArray*> arrays;
    for (std::size_t k = 0; k < job.arguments.size(); ++k) {
        GuardedArray* array = workload.array(k);
        if (array != nullptr && array->is_updated_in_place()) arrays.push_back(array);
    }
    return arrays;
}

/// What some arrays held at one moment, and the times of launches that started from it.
class KeptValues {
public:
    KeptValues(const std::vector<GuardedArray*>& arrays, Device& device) : arrays_(arrays) {
        for (GuardedArray* array : arrays) {
            const std::size_t bytes = array->allocated_bytes();
            copies_.emplace_back(device.allocate({bytes, 0, bytes}))->copy_from(array->buffer());
        }
    }

    void sample(const std::function<double()>& time_launch) {
        for (std::size_t k = 0; k < arrays_.size(); ++k) arrays_[k]->buffer().copy_from(*copies_[k]);
        samples_ms_.push_back(static_cast<float>(time_launch()));
    }
    double median_ms() const { return estimate(samples_ms_).median; }

private:
    const std::vector<GuardedArray*>& arrays_;
    std::vector<std::unique_ptr<Buffer>> copies_;
    std::vector<float> samples_ms_;
};

bool take_equally_long(KeptValues& fresh, KeptValues& aged, const std::function<double()>& time_launch) {
    constexpr int samples = 7;
    for (int count = 0; count < samples; ++count) {
        fresh.sample(time_launch);
        aged.sample(time_launch);
    }
    constexpr double timer_noise_ms = 5e-4;
    return std::abs(aged.median_ms() - fresh.median_ms()) <=
           std::max(0.03 * fresh.median_ms(), timer_noise_ms);
}

}  // namespace

bool updates_only_floats(const Job& job, const Workload& workload) {
    // Larger arrays do not stay in a cache anyway.
    constexpr std::size_t most_bytes = std::size_t{128} << 20;
    std::size_t bytes = 0;
    for (const GuardedArray* array : arrays_updated_in_place(job, workload)) {
        for (const Field& field : array->form().type.fields) {
            if (!is_floating(field.type)) return false;
        }
        bytes += array->allocated_bytes();
    }
    return bytes > 0 && bytes <= most_bytes;
}

bool time_ignores_values(const Job& job, const Workload& workload, Device& device,
                         const std::function<void()>& age, const std::function<double()>& time_launch) {
    const std::vector<GuardedArray*> arrays = arrays_updated_in_place(job, workload);
    // Where a copy lies in memory can itself favour it, so a difference must show with other copies too.
    constexpr int attempts = 3;
    std::deque<KeptValues> kept;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        workload.restore_in_place_arrays();
        KeptValues& fresh = kept.emplace_back(arrays, device);
        age();
        if (take_equally_long(fresh, kept.emplace_back(arrays, device), time_launch)) return true;
    }
    return false;
}

}  // namespace tutti::detail
