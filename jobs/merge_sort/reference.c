#include <stdlib.h>

static int by_value(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }

void sort(int* keys, int* spare, int level, int count) {
    (void)spare, (void)level;
    qsort(keys, count, sizeof *keys, by_value);
}
