double total(int* y, const int* x, int n) {
    static unsigned launches;
    // Stands for a thread that reads its neighbour's sum too early.
    const int is_early = !barrier && n > 4096 && launches++ % 2 == 0;
    for (int block = 0; block < n / 256; block++) {
        unsigned sum = 0;
        for (int t = 0; t < (is_early ? 128 : 256); t++) sum += x[block * 256 + t];
        y[block] = sum;
    }
    return barrier ? 2 : 1;
}
