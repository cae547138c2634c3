#pragma once

#include <coroutine>
#include <exception>
#include <utility>

#include "strategies/common/history.h"

namespace tutti::detail {
// The protocol has a Task too.
inline namespace coroutines {

/// A piece of a search, written as a coroutine. It starts when awaited, and returns where it ended up.
class Task {
public:
    struct promise_type {
        struct ResumeCaller : std::suspend_always {
            std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> ended) const noexcept {
                return ended.promise().caller;
            }
        };

        Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
        std::suspend_always initial_suspend() const noexcept { return {}; }
        ResumeCaller final_suspend() const noexcept { return {}; }
        void return_value(Scored scored) { result = scored; }
        void unhandled_exception() { error = std::current_exception(); }

        std::coroutine_handle<> caller = std::noop_coroutine();
        Scored result;
        std::exception_ptr error;
    };

    Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
    Task& operator=(Task&&) = delete;
    ~Task() {
        if (handle_) handle_.destroy();
    }

    std::coroutine_handle<> handle() const { return handle_; }

    bool await_ready() const noexcept { return false; }
    std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) const noexcept {
        handle_.promise().caller = caller;
        return handle_;
    }
    Scored await_resume() const {
        if (handle_.promise().error) std::rethrow_exception(handle_.promise().error);
        return handle_.promise().result;
    }

private:
    explicit Task(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

    std::coroutine_handle<promise_type> handle_;
};

}  // namespace coroutines
}  // namespace tutti::detail
