#include "program/restructure.h"

namespace tutti {

void restructure(Job& job) {
    if (job.restructure.any()) fail_at(job.restructure.origin, "this build cannot restructure kernels");
}

}  // namespace tutti
