#pragma once

#include "evaluation/device_context.h"

namespace tutti::detail {

/// The device's memory bandwidth and arithmetic rates, as a campaign's notes. `binary` is of peak_program().
NamedValues measure_peaks(DeviceContext& context, const Binary& binary);

}  // namespace tutti::detail
