#include "worker/device/device_wire.h"

#include "core/serialize.h"

namespace tutti::detail {

template <class Message>
std::string pack(const Message& message) {
    return to_bytes(message);
}

template <class Message>
Message unpack(std::string bytes) {
    return from_bytes<Message>(std::move(bytes));
}

template std::string pack(const DeviceInfo&);
template std::string pack(const Request&);
template std::string pack(const DeviceReply&);
template std::string pack(const ProbeReply&);
template DeviceInfo unpack(std::string);
template Request unpack(std::string);
template DeviceReply unpack(std::string);
template ProbeReply unpack(std::string);

}  // namespace tutti::detail
