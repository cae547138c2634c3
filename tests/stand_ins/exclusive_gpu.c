/* Makes an OpenCL device act as a GPU in exclusive-process mode. Preloaded, it lets one process at a time
   have a context; found as libnvidia-ml.so.1, it reports that mode. STAND_IN_LOCK names a file to lock. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

int nvmlInit_v2(void) { return 0; }
int nvmlDeviceGetHandleByUUID(const char *uuid, void **card) { return 0; }
int nvmlDeviceGetComputeMode(void *card, int *mode) { return *mode = 3, 0; }

typedef void *Create(void *, unsigned, void *, void *, void *, int *);

void *clCreateContext(void *properties, unsigned count, void *devices, void *notify, void *data, int *error) {
    enum { device_not_available = -2 };
    static int lock = -1;
    if (lock < 0) lock = open(getenv("STAND_IN_LOCK"), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
    if (flock(lock, LOCK_EX | LOCK_NB) != 0) return *error = device_not_available, NULL;
    return ((Create *)dlsym(RTLD_NEXT, "clCreateContext"))(properties, count, devices, notify, data, error);
}

typedef int Ask(void *, unsigned, size_t, void *, size_t *);

int clGetDeviceInfo(void *device, unsigned name, size_t room, void *place, size_t *size) {
    enum { type = 0x1000, extensions = 0x1030, uuid = 0x106A };
    static const unsigned long long gpu = 4;
    static const char text[] = "cl_khr_device_uuid";
    const size_t length = name == type ? sizeof gpu : name == extensions ? sizeof text : name == uuid ? 16 : 0;
    if (length == 0) return ((Ask *)dlsym(RTLD_NEXT, "clGetDeviceInfo"))(device, name, room, place, size);
    if (size) *size = length;
    if (place) memcpy(place, name == type ? (const void *)&gpu : text, length);
    return 0;
}
