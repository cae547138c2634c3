#pragma once

#include <exception>
#include <functional>
#include <new>
#include <stop_token>
#include <string>

#include "core/error.h"

// The edge between the engine and its callers.

namespace tutti::detail {

/// Runs `work`, and lets only the library's own kinds of error out.
template <class Work>
auto with_typed_errors(const Work& work) {
    try {
        return work();
    } catch (const Error&) {
        throw;
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::exception& error) {
        throw MachineError(error.what());
    }
}

/// Calls a user's callbacks for one call of the API. An exception from one must not tear through a run that
/// has results to save, so it is kept, and the run is asked to stop.
class Callbacks {
public:
    Callbacks(const std::stop_token& stop, std::function<void(const std::string&)> on_warning)
        : on_warning_(std::move(on_warning)),
          warnings_([this](std::string_view message) { call(on_warning_, std::string(message)); }),
          forward_stop_(stop, [this] { stop_.request_stop(); }) {}

    template <class Argument>
    void call(const std::function<void(const Argument&)>& callback, const Argument& argument) {
        if (!callback || thrown_) return;
        try {
            callback(argument);
        } catch (...) {
            thrown_ = std::current_exception();
            stop_.request_stop();
        }
    }

    std::stop_token stop_token() const { return stop_.get_token(); }
    void rethrow() const {
        if (thrown_) std::rethrow_exception(thrown_);
    }

private:
    std::function<void(const std::string&)> on_warning_;
    std::exception_ptr thrown_;
    std::stop_source stop_;
    WarningScope warnings_;
    std::stop_callback<std::function<void()>> forward_stop_;
};

}  // namespace tutti::detail
