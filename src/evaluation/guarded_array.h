#pragma once

#include <memory>
#include <optional>
#include <string>

#include "evaluation/device_comparer.h"
#include "evaluation/expectation.h"
#include "evaluation/launch_plan.h"

namespace tutti::detail {

/// An argument's buffer between two guard zones, with what it should hold before and after a launch.
class GuardedArray {
public:
    /// Empty `initial` contents mean poison (see poison_of). With a comparer, copies stay on the device to
    /// restore and verify by. All contents that go in or out are packed.
    GuardedArray(Device& device, DeviceComparer* comparer, const Argument& argument, ArrayForm form,
                 std::string_view initial);

    /// Gives its pointers their addresses. Call it before `expect` and `restore`.
    void link(const Placements& placements);
    void expect(const Verification& verify, FormedArray expected);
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
    /// With the guard zones.
    std::size_t allocated_bytes() const { return layout_.total; }
    const Argument& argument() const { return argument_; }
    const ArrayForm& form() const { return form_; }
    std::string_view initial() const { return form_.type.is_packed() ? initial_memory() : packed_initial_; }
    /// As the device holds it.
    std::string_view initial_memory() const { return inner(image_); }
    /// Null if it is compared with nothing.
    const Expectation* expectation() const { return expectation_.get(); }
    /// What it holds now; valid until the next call.
    std::string_view read();

private:
    std::string_view inner(const std::string& image) const {
        return std::string_view(image).substr(layout_.offset, layout_.size);
    }
    std::unique_ptr<Buffer> upload(const std::string& image) const;
    bool passes_on_device();
    void read_back();
    std::string_view packed_read_back();

    Device& device_;
    DeviceComparer* comparer_;
    const Argument& argument_;
    ArrayForm form_;
    BufferLayout layout_;
    bool is_updated_in_place_;
    bool passed_on_device_ = false;
    Placements placements_;
    std::string image_;           ///< Guards and initial contents.
    std::string packed_initial_;  ///< These two only if memory holds it in another way.
    std::string packed_read_back_;
    std::string read_back_;
    std::unique_ptr<Expectation> expectation_;
    std::unique_ptr<Buffer> live_;
    std::unique_ptr<Buffer> device_image_;
    std::unique_ptr<Buffer> device_expected_;
    std::unique_ptr<Sequence> comparison_;
};

}  // namespace tutti::detail
