#pragma once

#include <memory>
#include <optional>
#include <string>

#include "evaluation/device_comparer.h"
#include "evaluation/launch_plan.h"

namespace tutti::detail {

/// An argument's buffer between two guard zones, with what it should hold before and after a launch.
class GuardedArray {
public:
    /// Empty `initial` contents mean poison (see poison_of). With a comparer, copies stay on the device to
    /// restore and verify by.
    GuardedArray(Device& device, DeviceComparer* comparer, const Argument& argument, Shape shape,
                 std::string_view initial);

    void expect(std::string expected, const Tolerance& tolerance);
    void restore();
    /// `other` has the same size. Each keeps its guard zones.
    void trade_contents(GuardedArray& other);
    /// Whether a launch depends on contents that it also changes.
    bool is_updated_in_place() const { return is_updated_in_place_; }

    /// These throw a DeviceError: out_of_bounds from the first, wrong_result from the second.
    void check_guards();
    /// Call it after check_guards.
    void check_contents();

    Buffer& buffer() { return *live_; }
    const Argument& argument() const { return argument_; }
    const Shape& shape() const { return shape_; }
    std::string_view initial() const { return inner(image_); }
    const std::string& expected() const { return expected_; }
    const Tolerance& tolerance() const { return tolerance_; }
    /// What it holds now; valid until the next call.
    std::string_view read();

private:
    std::string_view inner(const std::string& image) const {
        return std::string_view(image).substr(layout_.offset, layout_.size);
    }
    std::unique_ptr<Buffer> upload(const std::string& image) const;
    bool passes_on_device();

    Device& device_;
    DeviceComparer* comparer_;
    const Argument& argument_;
    Shape shape_;
    BufferLayout layout_;
    bool is_updated_in_place_;
    bool passed_on_device_ = false;
    Tolerance tolerance_;
    std::string image_;  ///< Guards and initial contents.
    std::string expected_;
    std::string read_back_;
    std::unique_ptr<Buffer> live_;
    std::unique_ptr<Buffer> device_image_;
    std::unique_ptr<Buffer> device_expected_;
    std::unique_ptr<Sequence> comparison_;
};

}  // namespace tutti::detail
