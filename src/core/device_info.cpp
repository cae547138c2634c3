#include "core/device_info.h"

namespace tutti::detail {

std::int64_t DeviceModel::attribute(std::string_view key) const {
    const Value* value = find_value(attributes, key);
    return value == nullptr ? 0 : static_cast<std::int64_t>(to_number(*value).value_or(0));
}

}  // namespace tutti::detail
