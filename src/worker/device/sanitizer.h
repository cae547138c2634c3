#pragma once

#include <stop_token>

#include "evaluation/request.h"

namespace tutti::detail {

/// Throws InputError if the job asks for a sanitizer that the device's backend has and this machine lacks.
void require_sanitizer(const Job& job, const DeviceInfo& device);

/// Launches the request's one configuration under each check of the backend's sanitizer. The result is the
/// first failure, or else ok with the extra `sanitized`, which says what was and was not checked.
Measurement sanitize(const Job& job, const DeviceInfo& device, const Request& request,
                     const std::stop_token& stop);

/// The process that the sanitizer watches. It reads its orders from standard input.
int serve_bare_launch();

}  // namespace tutti::detail
