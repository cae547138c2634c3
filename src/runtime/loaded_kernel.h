#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "bundle/choose.h"
#include "runtime/argument_slot.h"
#include "runtime/program_loader.h"

namespace tutti::detail {

/// A bundle's choice for one problem in one context. Every expression is worked out when it is made, so that
/// a launch only checks and passes arguments. Safe to call from several threads.
class LoadedKernel {
public:
    LoadedKernel(const Bundle& bundle, Backend backend, void* queue, const NamedValues& constants);

    void launch(void* queue, std::span<const tutti_value> arguments);
    const tutti_choice& choice() const { return choice_; }
    std::size_t bytes(const char* name) const { return slots_[position_of(name)].bytes; }

private:
    struct PlannedLaunch {
        Launch launch;
        std::vector<void*> values;  ///< Into the slots, or into `launch` for what is computed.
    };
    struct SlotCopy {
        std::size_t to;
        std::size_t from;
    };

    void describe(const Bundle& bundle, const Chosen& chosen);
    void plan(const Job& job, const Scope& scope);
    void prepare_array(const Job& job, std::size_t position, const Scope& scope);
    void plan_copies_back(const Job& job);
    std::size_t position_of(const char* name) const;
    const std::vector<Guest::Handle>& scratch_for(void* queue);
    void take(void* queue, std::span<const tutti_value> arguments);

    std::unique_ptr<Guest> guest_;
    LoadedProgram program_;
    std::string configuration_;
    std::string description_;
    tutti_choice choice_{};

    std::mutex mutex_;
    std::deque<ArgumentSlot> slots_;  ///< The job's arguments, and then spares for `copies_back_`.
    std::deque<PlannedLaunch> launches_;
    std::vector<SlotCopy> copies_back_;
    std::map<std::pair<void*, std::thread::id>, std::vector<Guest::Handle>> scratch_;
    bool needs_order_ = false;  ///< Its steps, or two launches, share memory that the application cannot see.
};

}  // namespace tutti::detail
