#include "protocol/wire.h"

#include "core/serialize.h"

namespace tutti::detail {

std::string encode(const AnyMessage& message) { return to_bytes(message); }

AnyMessage decode(std::string bytes) { return from_bytes<AnyMessage>(std::move(bytes)); }

}  // namespace tutti::detail
