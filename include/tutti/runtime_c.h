#pragma once

/* Launches the winners in a bundle: the C interface of tutti::runtime. C99. docs/deployment.md is the manual.
   Any function may be called from any thread. */

#include <stddef.h>

#include "tutti/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tutti_bundle tutti_bundle;
typedef struct tutti_kernel tutti_kernel;

typedef enum tutti_status {
    TUTTI_OK,
    TUTTI_MACHINE_ERROR, /* The driver or the compiler failed, or is missing. */
    TUTTI_INPUT_ERROR    /* A damaged bundle, a wrong argument, or a problem that no winner fits. */
} tutti_status;

typedef enum tutti_kind { TUTTI_ARRAY, TUTTI_INTEGER, TUTTI_REAL, TUTTI_BYTES, TUTTI_TEXT } tutti_kind;

/* One of a job's constants or arguments. The functions at the end make these. */
typedef struct tutti_value {
    const char* name;
    tutti_kind kind;
    const void* data;
    size_t size;
    const char* type; /* Of an array's numbers, such as "float32". Null is not checked. */
    long long integer;
    double real;
} tutti_value;

typedef enum tutti_match {
    TUTTI_MATCH_EXACT,
    TUTTI_MATCH_ARCHITECTURE,
    TUTTI_MATCH_NEAREST_SIZE,
    TUTTI_MATCH_PORTABLE,
    TUTTI_MATCH_OTHER_DEVICE
} tutti_match;

/* Where a kernel's binary came from. */
typedef enum tutti_origin { TUTTI_BUNDLED, TUTTI_CACHED, TUTTI_COMPILED } tutti_origin;

typedef struct tutti_choice {
    tutti_match match;
    tutti_origin origin;
    double tuned_ms;           /* Where it won; NaN for a choice that is meant for other devices. */
    int ordinal;               /* Of the device that it runs on. */
    const char* configuration; /* "block_size_x=128, tile=4" */
    const char* description;   /* All of this in a sentence. */
    const char* source;
} tutti_choice;

/* Why this thread's last call failed. It lasts until the thread's next failure. */
TUTTI_API const char* tutti_last_error(void);

TUTTI_API tutti_status tutti_bundle_open(const char* path, tutti_bundle** bundle);
/* It keeps no pointer to the bytes. */
TUTTI_API tutti_status tutti_bundle_from_memory(const void* bytes, size_t size, tutti_bundle** bundle);
/* A notice says that a kernel had to be compiled. It goes to standard error unless you take it here; a null
   `listener` drops it. */
TUTTI_API void tutti_bundle_on_notice(tutti_bundle* bundle, void (*listener)(const char* notice, void* user),
                                      void* user);
/* Its kernels stay usable. */
TUTTI_API void tutti_bundle_close(tutti_bundle* bundle);

/* Chooses and loads a winner for these constants. `backend` is a name as in a job file, and `queue` is a
   cudaStream_t, hipStream_t or cl_command_queue, which tells the device and the context. */
TUTTI_API tutti_status tutti_kernel_create(const tutti_bundle* bundle, const char* backend, void* queue,
                                           const tutti_value* constants, size_t count, tutti_kernel** kernel);
/* Queues all its stages on any queue of that context, and does not wait. */
TUTTI_API tutti_status tutti_kernel_launch(tutti_kernel* kernel, void* queue, const tutti_value* arguments,
                                           size_t count);
/* It lasts as long as the kernel. */
TUTTI_API const tutti_choice* tutti_kernel_choice(const tutti_kernel* kernel);
/* The size that an argument has in this configuration. */
TUTTI_API tutti_status tutti_kernel_bytes(const tutti_kernel* kernel, const char* name, size_t* bytes);
/* Only once its launches have finished, and no graph will run them again. */
TUTTI_API void tutti_kernel_destroy(tutti_kernel* kernel);

/* NOLINTBEGIN(modernize-use-nullptr): C has none. */
/* `handle` is a device pointer, a texture object or a cl_mem. A `size` of 0 bytes is not checked. */
static inline tutti_value tutti_array(const char* name, const void* handle, size_t size) {
    const tutti_value value = {name, TUTTI_ARRAY, handle, size, NULL, 0, 0};
    return value;
}
/* Numbers are converted to the argument's type. */
static inline tutti_value tutti_integer(const char* name, long long number) {
    const tutti_value value = {name, TUTTI_INTEGER, NULL, 0, NULL, number, 0};
    return value;
}
static inline tutti_value tutti_real(const char* name, double number) {
    const tutti_value value = {name, TUTTI_REAL, NULL, 0, NULL, 0, number};
    return value;
}
/* A struct or a vector, as the kernel takes it. */
static inline tutti_value tutti_bytes(const char* name, const void* bytes, size_t size) {
    const tutti_value value = {name, TUTTI_BYTES, bytes, size, NULL, 0, 0};
    return value;
}
static inline tutti_value tutti_text(const char* name, const char* text) {
    const tutti_value value = {name, TUTTI_TEXT, text, 0, NULL, 0, 0};
    return value;
}
/* NOLINTEND(modernize-use-nullptr) */

#ifdef __cplusplus
}
#define TUTTI_C_LINKAGE extern "C"
#else
#define TUTTI_C_LINKAGE extern
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `name`. */
/* Puts a file into the program, as the array `name` of `name_size` bytes. Write it outside any function. */
#define TUTTI_EMBED_BUNDLE(name, path)                                                                  \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n" #name "_end:\n.balign 8\n" #name \
            "_size:\n.quad " #name "_end - " #name "\n.globl " #name ", " #name "_size\n.popsection");  \
    TUTTI_C_LINKAGE const char name[];                                                                  \
    TUTTI_C_LINKAGE const size_t name##_size
/* NOLINTEND(bugprone-macro-parentheses) */
