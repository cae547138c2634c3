#pragma once

#include <array>

#define STAND_IN extern "C" __attribute__((visibility("default")))

/// A kernel in a shared object of hiprtc_on_cpu.cpp. hip_builtins.h has the same.
struct StandInEntry {
    int (*launch)(const unsigned* grid, const unsigned* block, void** values);
    unsigned count;
    std::array<unsigned, 32> sizes;
};

template <class Place, class Value>
int give(Place* place, Value value) {
    *place = static_cast<Place>(value);
    return 0;
}
