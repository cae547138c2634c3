void scan(int* sums, int* totals, const int* x, int count) {
    (void)totals;
    for (int i = 0, sum = 0; i < count; ++i) sums[i] = sum += x[i];
}
