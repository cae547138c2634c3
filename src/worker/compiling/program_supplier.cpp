#include "worker/compiling/program_supplier.h"

namespace tutti::detail {

void StoredProgram::charge(Measurement& measurement) {
    const bool paid_already = origin == ProgramOrigin::compiled && is_charged.exchange(true);
    measurement.program = paid_already ? ProgramOrigin::shared : origin;
    if (measurement.program == ProgramOrigin::compiled)
        measurement.phases.compile_ms = static_cast<float>(binary.compile_ms);
}

void PendingProgram::fulfil(std::shared_ptr<StoredProgram> program) {
    program_ = std::move(program);
    has_arrived_ = true;
    on_arrival_();
}

}  // namespace tutti::detail
