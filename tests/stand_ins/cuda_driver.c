/* Stands in for libcuda.so.1, as far as listing devices goes. As a real driver does, it exports no function that
   is newer than itself, and hands out the signature that the caller's version asks for.
   STAND_IN_CUDA is "VERSION CAPABILITY SLICES", such as "12040 70 0". With slices, they share one card. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { not_found = 500, not_supported = 801, driver_mismatch = 803 };
static int version, capability, slices;

static void read_settings(void) { sscanf(getenv("STAND_IN_CUDA"), "%d %d %d", &version, &capability, &slices); }
static int answer(int *place, int value) { return *place = value, 0; }

static int start(unsigned flags) { return capability == 0 ? driver_mismatch : 0; }
static int get_version(int *place) { return answer(place, version); }
static int get_count(int *place) { return answer(place, slices > 0 ? slices : 1); }
static int get_device(int *place, int ordinal) { return answer(place, ordinal); }
static int get_error(int error, const char **text) { return *text = "the stand-in's error", 0; }
static int get_memory(size_t *bytes, int device) { return *bytes = (size_t)1 << 34, 0; }
static int get_name(char *name, int size, int device) { return snprintf(name, size, "Card %d", capability), 0; }
static int get_card_uuid(char *uuid, int device) { return memset(uuid, 7, 16), 0; }
static int get_slice_uuid(char *uuid, int device) { return memset(uuid, 7 + device, 16), 0; }
static int unsupported(void) { return not_supported; }

static int get_attribute(int *place, int which, int device) {
    enum { major = 75, minor = 76 };
    return answer(place, which == major ? capability / 10 : which == minor ? capability % 10 : 1024);
}

int cuGetProcAddress(const char *name, void **address, int wanted, unsigned long long flags) {
    const struct {
        const char *name;
        void *address;
    } known[] = {{"cuInit", start},
                 {"cuDriverGetVersion", get_version},
                 {"cuGetErrorName", get_error},
                 {"cuGetErrorString", get_error},
                 {"cuDeviceGetCount", get_count},
                 {"cuDeviceGet", get_device},
                 {"cuDeviceGetName", get_name},
                 {"cuDeviceGetUuid", wanted >= 11040 ? get_slice_uuid : get_card_uuid},
                 {"cuDeviceGetAttribute", get_attribute},
                 {"cuDeviceTotalMem", get_memory}};
    read_settings();
    if (wanted > version) return not_found;
    *address = unsupported;
    for (size_t k = 0; k < sizeof known / sizeof *known; ++k) {
        if (strcmp(name, known[k].name) == 0) *address = known[k].address;
    }
    return 0;
}
