// Heat spreads over a square plate. OpenMP runs the steps on a GPU if the build can, and else on the CPU.
// Usage: heat SIDE STEPS TEAMS
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static void spread(const float* from, float* to, int n, int teams) {
#pragma omp target teams distribute parallel for simd collapse(COLLAPSE) num_teams(teams) thread_limit(THREADS)
    for (int y = 1; y < n - 1; ++y) {
        for (int x = 1; x < n - 1; ++x) {
            const int i = y * n + x;
            to[i] = 0.25f * (from[i - 1] + from[i + 1] + from[i - n] + from[i + n]);
        }
    }
}

int main(int argc, char** argv) {
    if (argc != 4) return 2;
    const int n = atoi(argv[1]), steps = atoi(argv[2]) / 2 * 2, teams = atoi(argv[3]);
    float* a = calloc((size_t)n * n, sizeof *a);
    float* b = calloc((size_t)n * n, sizeof *b);
    if (a == NULL || b == NULL) return 2;
    // A wave that is zero at the edges keeps its shape, and fades by the same factor in each step.
    const double angle = 9 * M_PI / (n - 1);
    for (int i = 0; i < n * n; ++i) a[i] = sin(angle * (i / n)) * sin(angle * (i % n));

    int on_cpu = 1;
    double seconds = 0;
#pragma omp target map(from : on_cpu)
    on_cpu = omp_is_initial_device();
#pragma omp target data map(tofrom : a[0 : n * n]) map(to : b[0 : n * n])
    {
        const double start = omp_get_wtime();
        for (int step = 0; step < steps; step += 2) {
            spread(a, b, n, teams);
            spread(b, a, n, teams);
        }
        seconds = omp_get_wtime() - start;
    }

    const double fading = pow(cos(angle), steps);
    int wrong = 0;
    for (int i = 0; i < n * n; ++i)
        wrong += !(fabs(a[i] - fading * sin(angle * (i / n)) * sin(angle * (i % n))) < 1e-4);
    printf("offloaded: %d\nwrong cells: %d\nseconds: %.6f\n", !on_cpu, wrong, seconds);
    return 0;
}
