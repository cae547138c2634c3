/* Stands in for NVRTC 12.9, which knows sm_70 to sm_90. Every compile fails with a log that names it. */

#include <string.h>

static const char log_text[] = "compiled by the stand-in";
static const int capabilities[] = {70, 75, 80, 90};

int nvrtcVersion(int *major, int *minor) { return *major = 12, *minor = 9, 0; }
int nvrtcGetNumSupportedArchs(int *count) { return *count = sizeof capabilities / sizeof(int), 0; }
int nvrtcGetSupportedArchs(int *list) { return memcpy(list, capabilities, sizeof capabilities), 0; }
const char *nvrtcGetErrorString(int error) { return log_text; }
int nvrtcCreateProgram(void) { return 0; }
int nvrtcDestroyProgram(void) { return 0; }
int nvrtcAddNameExpression(void) { return 0; }
int nvrtcCompileProgram(void) { return 6; }
int nvrtcGetLoweredName(void) { return 6; }
int nvrtcGetCUBINSize(void) { return 6; }
int nvrtcGetCUBIN(void) { return 6; }
int nvrtcGetPTXSize(void) { return 6; }
int nvrtcGetPTX(void) { return 6; }
int nvrtcGetProgramLogSize(void *program, size_t *size) { return *size = sizeof log_text, 0; }
int nvrtcGetProgramLog(void *program, char *log) { return strcpy(log, log_text), 0; }
