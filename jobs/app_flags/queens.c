// Counts the ways to place n queens on a board, and mixes an array: branches, recursion and a plain loop.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long place(int n, int row, char* column, char* rising, char* falling) {
    if (row == n) return 1;
    long count = 0;
    for (int k = 0; k < n; ++k) {
        if (column[k] || rising[row + k] || falling[row - k + n]) continue;
        column[k] = rising[row + k] = falling[row - k + n] = 1;
        count += place(n, row + 1, column, rising, falling);
        column[k] = rising[row + k] = falling[row - k + n] = 0;
    }
    return count;
}

static unsigned mix(unsigned* words, int count, int rounds) {
    unsigned sum = 0;
    for (int round = 0; round < rounds; ++round) {
        for (int k = 0; k < count; ++k) words[k] = (words[k] ^ words[k] >> 7) * 2654435761u + k;
    }
    for (int k = 0; k < count; ++k) sum += words[k];
    return sum;
}

int main(int argc, char** argv) {
    static char column[32], rising[64], falling[64];
    static unsigned words[4096];
    const int n = argc > 1 ? atoi(argv[1]) : 8;
    if (n < 1 || n > 31) return 2;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    const long count = place(n, 0, column, rising, falling);
    const unsigned sum = mix(words, 4096, 5000);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%ld solutions, checksum %u\n", count, sum);
    printf("took %.4f ms\n", (end.tv_sec - start.tv_sec) * 1e3 + (end.tv_nsec - start.tv_nsec) / 1e6);
    return 0;
}
