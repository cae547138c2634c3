/* Stands in for libcuda.so.1 under both tutti and Triton, with the host's memory for the card's. It appends each
   launch to the file STAND_IN_LOG, and runs no kernel but `scale`. STAND_IN_CAPABILITY is 90 unless it is set. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char name[64];
    unsigned code_hash, count, sizes[32];
    int prefers_shared;
} Function;

typedef struct {
    int id, padding, value[16];
} Attribute;

typedef struct {
    unsigned grid[3], block[3], shared;
    void *stream;
    Attribute *attributes;
    unsigned count;
} Settings;

typedef struct Launch {
    Function *function;
    Settings settings;
    Attribute attributes[8];
    uint64_t values[32][16];
    struct Launch *next;
} Launch;

static Launch *captured, **capture_end;
static double clock_ms;

#define SUCCEEDS(name) int name(void) { return 0; }
SUCCEEDS(cuInit) SUCCEEDS(cuCtxSetCurrent) SUCCEEDS(cuCtxGetLimit) SUCCEEDS(cuCtxSetLimit) SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuStreamIsCapturing) SUCCEEDS(cuCtxSynchronize)

#define GIVES(name, type, value) int name(type *place) { return *place = (type)(value), 0; }
GIVES(cuDriverGetVersion, int, 13000) GIVES(cuDeviceGetCount, int, 1) GIVES(cuDeviceGet, int, 0)
GIVES(cuCtxGetDevice, int, 0) GIVES(cuDeviceTotalMem, size_t, 1L << 32) GIVES(cuCtxGetCurrent, void *, 1)
GIVES(cuDevicePrimaryCtxRetain, void *, 1) GIVES(cuOccupancyMaxActiveBlocksPerMultiprocessor, int, 2)
GIVES(cuEventCreate, void *, malloc(sizeof(double)))

int cuGetErrorString(int error, const char **text) { return *text = "the stand-in's error", 0; }
int cuGetErrorName(int error, const char **text) { return cuGetErrorString(error, text); }
int cuDeviceGetName(char *name, int size) { return snprintf(name, size, "Stand-in"), 0; }
int cuDeviceGetUuid(char *uuid) { return memset(uuid, 9, 16), 0; }
int cuPointerGetAttribute(void **place, int which, void *pointer) { return *place = pointer, 0; }
int cuMemAlloc(void **place, size_t size) { return posix_memalign(place, 512, size) || !memset(*place, 0, size); }
int cuMemHostAlloc(void **place, size_t size) { return cuMemAlloc(place, size); }
int cuMemFree(void *memory) { return free(memory), 0; }
int cuMemcpyHtoDAsync(void *to, void *from, size_t size) { return memcpy(to, from, size), 0; }
int cuMemcpyDtoHAsync(void *to, void *from, size_t size) { return memcpy(to, from, size), 0; }
int cuMemcpyDtoDAsync(void *to, void *from, size_t size) { return memcpy(to, from, size), 0; }
int cuEventRecord(double *event) { return *event = clock_ms, 0; }
int cuEventElapsedTime(float *span, double *start, double *stop) { return *span = *stop - *start, 0; }

int cuDeviceGetAttribute(int *place, int which) {
    enum { major = 75, minor = 76, shared_memory = 97 };
    const int capability = getenv("STAND_IN_CAPABILITY") ? atoi(getenv("STAND_IN_CAPABILITY")) : 90;
    *place = which == major ? capability / 10 : which == minor ? capability % 10 : 1024;
    if (which == shared_memory) *place = 227 * 1024;
    return 0;
}

static Elf64_Shdr *section(Elf64_Ehdr *cubin, const char *prefix, const char *name) {
    Elf64_Shdr *all = (void *)cubin + cubin->e_shoff;
    for (int k = 0; k < cubin->e_shnum; ++k) {
        const char *own = (char *)cubin + all[cubin->e_shstrndx].sh_offset + all[k].sh_name;
        if (strncmp(own, prefix, strlen(prefix)) == 0 && strcmp(own + strlen(prefix), name) == 0) return all + k;
    }
    abort();
}

int cuModuleLoadData(void **module, void *image) { return *module = image, 0; }

/* Both callers still hold the image. */
int cuModuleGetFunction(Function **place, Elf64_Ehdr *cubin, const char *name) {
    Function *function = *place = calloc(1, sizeof *function);
    snprintf(function->name, sizeof function->name, "%s", name);
    const unsigned char *bytes = (void *)cubin;
    Elf64_Shdr *code = section(cubin, ".text.", name), *facts = section(cubin, ".nv.info.", name);
    for (size_t k = 0; k < code->sh_size; ++k) function->code_hash = 31 * function->code_hash + bytes[code->sh_offset + k];
    enum { has_length = 4, parameter = 0x17, wide_parameter = 0x45 };
    for (const unsigned char *at = bytes + facts->sh_offset; at < bytes + facts->sh_offset + facts->sh_size;) {
        const uint16_t *words = (void *)at;
        if (at[1] == parameter || at[1] == wide_parameter) {
            function->sizes[words[4]] = at[1] == parameter ? words[7] >> 2 : words[6];
            ++function->count;
        }
        at += 4 + (at[0] == has_length ? words[1] : 0);
    }
    return 0;
}

int cuFuncGetParamInfo(Function *function, size_t k, size_t *offset, size_t *size) {
    return k < function->count ? (*size = function->sizes[k], 0) : 1;
}

enum { most_threads = 0, carveout = 9, last_of_cuda_13_0 = 15 };
int cuFuncGetAttribute(int *place, int which) { return *place = which == most_threads ? 1024 : -(which == carveout), 0; }
int cuFuncSetCacheConfig(Function *function, int preference) { return function->prefers_shared = preference == 1, 0; }
int cuFuncSetAttribute(Function *function, int which, int value) {
    if (which == carveout) function->prefers_shared = value == 100;
    return which > last_of_cuda_13_0;
}

int cuTensorMapEncodeTiled(uint32_t *map, int type, unsigned axes, uint32_t *address, uint64_t *size, uint64_t *strides,
                           uint32_t *box, uint32_t *steps, int interleave, int swizzle, int promotion, int fill) {
    const uint32_t head[32] = {0, 0, type, 0, axes, interleave << 8 | swizzle, promotion, fill};
    memcpy(map, head, sizeof head);
    memcpy(map, &address, sizeof address);
    for (unsigned k = 0; k < axes; ++k) {
        const uint32_t axis[] = {size[k], k > 0 ? strides[k - 1] : 0, box[k], steps[k]};
        memcpy(map + 8 + 4 * k, axis, sizeof axis);
    }
    return 0;
}

static void write_down(Launch *launch) {
    const Function *function = launch->function;
    const Settings *settings = &launch->settings;
    FILE *log = fopen(getenv("STAND_IN_LOG"), "a");
    fprintf(log, "%s code=%x grid=%u,%u,%u block=%u,%u,%u shared=%u,%d", function->name, function->code_hash,
            settings->grid[0], settings->grid[1], settings->grid[2], settings->block[0], settings->block[1],
            settings->block[2], settings->shared, function->prefers_shared);
    for (int id = 0; id < 32; ++id) {
        for (unsigned k = 0; k < settings->count; ++k) {
            if (launch->attributes[k].id == id) fprintf(log, " attribute%d=%d", id, launch->attributes[k].value[0]);
        }
    }
    for (unsigned k = 0; k < function->count; ++k) {
        /* An address differs between processes, so what lies there stands for it. */
        const uint64_t address = launch->values[k][0];
        const int has_address = address >> 47 == 0 && address >> 44 != 0;
        fprintf(log, has_address ? " *%04x" : " ", has_address ? *(uint16_t *)address : 0);
        for (unsigned at = has_address ? 8 : 0; at < function->sizes[k]; ++at)
            fprintf(log, "%02x", ((unsigned char *)launch->values[k])[at]);
    }
    fprintf(log, "\n");
    fclose(log);
}

/* scale(y, x, n) adds 2x to y, sooner with more warps. With 8 warps it is wrong, and with 16 it crashes. */
static void run(Launch *launch) {
    clock_ms += 0.05;
    if (strncmp(launch->function->name, "tutti_", 6) != 0) write_down(launch);
    if (strcmp(launch->function->name, "scale") != 0) return;
    const unsigned warps = launch->settings.block[0] / 32;
    if (warps == 16) abort();
    float *y = (float *)launch->values[0][0], *x = (float *)launch->values[1][0];
    for (int k = 0; k < (int)launch->values[2][0]; ++k) y[k] += (warps == 8 ? 3 : 2) * x[k];
    clock_ms += 1.0 / warps;
}

int cuLaunchKernelEx(Settings *settings, Function *function, void **values) {
    Launch *launch = calloc(1, sizeof *launch);
    *launch = (Launch){function, *settings};
    memcpy(launch->attributes, settings->attributes, settings->count * sizeof(Attribute));
    for (unsigned k = 0; k < function->count; ++k) memcpy(launch->values[k], values[k], function->sizes[k]);
    if (capture_end == NULL) return run(launch), 0;
    *capture_end = launch;
    capture_end = &launch->next;
    return 0;
}

int cuStreamBeginCapture(void) { return capture_end = &captured, 0; }
int cuStreamEndCapture(void *stream, Launch **graph) { return *graph = captured, capture_end = NULL, 0; }
int cuGraphInstantiateWithFlags(Launch **place, Launch *graph) { return *place = graph, 0; }
int cuGraphLaunch(Launch *launch) {
    for (; launch != NULL; launch = launch->next) run(launch);
    return 0;
}

int cuGetProcAddress(const char *name, void **address) {
    *address = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    if (*address == NULL) *address = cuInit;
    return 0;
}
