// drain.cl for the host.
void drain(volatile int *left) {
    for (int i = 0; i < 1024; ++i) {
        while (left[i] > 0) left[i] -= 1;
    }
}
