#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "core/error.h"
#include "core/process.h"

namespace tutti::detail {
namespace {

double deadline_after(double seconds) { return seconds < 0 ? HUGE_VAL : steady_seconds() + seconds; }

}  // namespace

bool Channel::send_raw(std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) return false;
        bytes.remove_prefix(count);
    }
    return true;
}

bool Channel::send(std::string_view message) {
    const std::uint64_t size = message.size();
    return send_raw({reinterpret_cast<const char*>(&size), sizeof size}) && send_raw(message);
}

Channel::State Channel::read_more(double deadline) {
    while (true) {
        const double left_ms = std::clamp((deadline - steady_seconds()) * 1e3, 0.0, 6e4);
        pollfd wait{socket_.get(), POLLIN, 0};
        const int ready = ::poll(&wait, 1, static_cast<int>(std::ceil(left_ms)));
        if (ready < 0 && errno != EINTR) fail_with_errno("cannot wait for a child process");
        if (ready > 0) break;
        if (steady_seconds() >= deadline) return State::timed_out;
    }
    std::array<char, 1 << 16> block;
    const ssize_t count = ::recv(socket_.get(), block.data(), block.size(), 0);
    if (count <= 0) return State::closed;
    unread_.append(block.data(), count);
    return State::received;
}

Channel::Reply Channel::receive(double seconds) {
    const double deadline = deadline_after(seconds);
    std::uint64_t size = 0;
    while (true) {
        if (unread_.size() >= sizeof size) {
            std::memcpy(&size, unread_.data(), sizeof size);
            if (unread_.size() - sizeof size >= size) break;
        }
        if (const State state = read_more(deadline); state != State::received) return {state, {}};
    }
    Reply reply{State::received, unread_.substr(sizeof size, size)};
    unread_ = unread_.substr(sizeof size + size);
    return reply;
}

Channel::Reply Channel::receive_line(double seconds) {
    const double deadline = deadline_after(seconds);
    std::size_t searched = 0;
    std::size_t end = 0;
    while ((end = unread_.find('\n', searched)) == std::string::npos) {
        searched = unread_.size();
        if (const State state = read_more(deadline); state != State::received) return {state, {}};
    }
    Reply reply{State::received, unread_.substr(0, end)};
    unread_.erase(0, end + 1);
    return reply;
}

Channel::Reply Channel::receive_all(double seconds) {
    const double deadline = deadline_after(seconds);
    ::shutdown(socket_.get(), SHUT_WR);
    State state = State::received;
    while (state == State::received) {
        state = steady_seconds() > deadline ? State::timed_out : read_more(deadline);
    }
    return {state == State::closed ? State::received : state, std::exchange(unread_, {})};
}

void Channel::shut_down() const { ::shutdown(socket_.get(), SHUT_RDWR); }

}  // namespace tutti::detail
