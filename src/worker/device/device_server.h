#pragma once

namespace tutti::detail {

/// The body of `tutti internal-device`: the only process in which users' kernels run.
int serve_device();

}  // namespace tutti::detail
