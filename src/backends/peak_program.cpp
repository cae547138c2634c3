#include "backends/peak_program.h"

#include "backends/support_program.h"
#include "core/hash.h"

namespace tutti::detail {

extern const char* const peak_kernels_text;

Program peak_program(const DeviceInfo& device) {
    Program program = support_program(device);
    program.name = "tutti_peaks";
    program.source = peak_kernels_text;
    program.functions = {"tutti_write", "tutti_read", "tutti_copy", "tutti_fp32"};
    if (device.model.attribute("float64") != 0) program.functions.emplace_back("tutti_fp64");
    program.key = Hasher().add(program.key).add(program.source).digest();
    return program;
}

}  // namespace tutti::detail
