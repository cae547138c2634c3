#pragma once

#include <mpi.h>

#include <chrono>
#include <stdexcept>
#include <string>
#include <thread>

#include "core/process.h"

namespace tutti::detail {

inline void check_mpi(int code) {
    if (code == MPI_SUCCESS) return;
    std::string text(MPI_MAX_ERROR_STRING, '\0');
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    throw std::runtime_error("MPI failed: " + text.substr(0, length));
}

inline bool is_complete(MPI_Request& request) {
    int complete = 0;
    check_mpi(MPI_Test(&request, &complete, MPI_STATUS_IGNORE));
    return complete != 0;
}

/// MPI's own waits spin on a core and have no time limit. False if the deadline came first.
template <class Condition>
bool wait_until(double deadline, const Condition& is_met) {
    while (!is_met()) {
        if (steady_seconds() > deadline) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return true;
}

}  // namespace tutti::detail
