#pragma once

#include <memory>
#include <vector>

#include "evaluation/contents.h"
#include "evaluation/guarded_array.h"

namespace tutti::detail {

/// The job's arrays on one device, at one configuration's sizes. Copies share their arrays.
class Workload {
public:
    /// With `only`, it leaves out the arrays that this stage cannot reach.
    Workload(const Job& job, Device& device, Language language, DeviceComparer* comparer, const Scope& scope,
             const ArgumentBytes& initial, const Stage* only = nullptr);

    void expect(std::size_t argument, FormedArray expected);
    /// Replaces the scratch arrays whose size or fill is another in this scope.
    void fit_scratch(const Scope& scope);

    /// Also fills the module's constant symbols.
    std::vector<Launch> bind(const Code& code, const Scope& scope, Module& module) const;
    /// After a run, moves the contents of buffers that traded names to the arrays of their last names.
    void settle_swaps(const Code& code, const Scope& scope) const;
    void restore_all() const;
    /// Only those that a launch both reads and changes, which is all that a timed launch needs.
    void restore_in_place_arrays() const;
    bool works_in_place() const;
    /// Throws a DeviceError if a guard zone changed.
    void check_guards() const;
    /// Throws a DeviceError if a guard zone or an input changed, or an output is not as expected.
    void check() const;
    /// Whether the outputs that have expected values are within their tolerance of `earlier` ones.
    bool outputs_resemble(const ArgumentBytes& earlier) const;

    /// What the outputs hold now.
    ArgumentBytes read_outputs() const;
    /// What every buffer that the stage can reach holds now.
    ArgumentBytes read_all(const Stage& stage) const;
    /// Null for an argument without a buffer.
    GuardedArray* array(std::size_t argument) const { return arrays_[argument].get(); }

private:
    template <class Action>
    void for_each_array(Action action) const;
    void place(std::size_t argument, const Scope& scope, std::string_view initial);
    std::vector<Buffer*> buffers() const;

    const Job& job_;
    Device& device_;
    Language language_;
    DeviceComparer* comparer_;
    std::vector<std::shared_ptr<GuardedArray>> arrays_;
    std::vector<std::string> keys_;
};

}  // namespace tutti::detail
