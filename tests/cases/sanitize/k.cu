// Every value of `flaw` gives the right sums. Only 0 does so by right, and it is the slowest.
extern "C" __global__ void k(int* y, const int* x, int* spare, int zero) {
    __shared__ volatile int shared[64];
    const int t = threadIdx.x;
    int unused = 0;
    if (flaw == 1) unused = x[t + 1];
    if (flaw == 2) {
        shared[t] = t;
        unused = shared[(t + 32) % 64];
    }
    if (flaw == 3) unused = spare[t];
    if (flaw == 0) __nanosleep(200000);
    y[t] = 2 * x[t] + (unused & zero);
}
