/* Preloaded in place of the OpenCL loader's listing calls: gfx90a cards without the UUID extension.
   STAND_IN_AMD is "BOARD UNITS BUS CARDS". Several cards have one bus number, as in different PCI domains. */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char board[32];
static cl_uint units, bus, cards;

static cl_int give(const void *value, size_t size, size_t room, void *place, size_t *size_place) {
    if (size_place) *size_place = size;
    if (place && room < size) return CL_INVALID_VALUE;
    if (place) memcpy(place, value, size);
    return CL_SUCCESS;
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    sscanf(getenv("STAND_IN_AMD"), "%31s %u %u %u", board, &units, &bus, &cards);
    *count = 1;
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices, cl_uint *count) {
    *count = cards;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t room, void *place, size_t *size) {
    return give("AMD", 4, room, place, size);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t room, void *place, size_t *size) {
    enum { topology = 0x4037, board_name = 0x4038 };
    const char *text = name == CL_DEVICE_NAME ? "gfx90a:sramecc+:xnack-"
                       : name == CL_DEVICE_EXTENSIONS ? "cl_khr_fp64 cl_amd_device_attribute_query"
                       : name == CL_DRIVER_VERSION ? "3625.0"
                       : name == board_name ? board : NULL;
    if (text) return give(text, strlen(text) + 1, room, place, size);
    if (name == topology) return give((unsigned char[24]){[0] = 1, [21] = bus}, 24, room, place, size);
    if (name == CL_DEVICE_MAX_COMPUTE_UNITS) return give(&units, sizeof units, room, place, size);
    const cl_ulong number = name == CL_DEVICE_TYPE ? CL_DEVICE_TYPE_GPU : 1024;
    return give((cl_ulong[]){number, number, number}, room, room, place, size);
}
