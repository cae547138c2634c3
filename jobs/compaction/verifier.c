// Returns 0 if `kept` holds each odd number as often as `x` does. Random integers are below 100.
int check_kept(const int* kept, const int* kept_count, const int* x, int count) {
    int surplus[100] = {0};
    if (*kept_count < 0 || *kept_count > count) return 1;
    for (int i = 0; i < count; ++i) surplus[x[i]] += x[i] % 2;
    for (int i = 0; i < *kept_count; ++i) {
        if (kept[i] < 0 || kept[i] >= 100) return 2;
        --surplus[kept[i]];
    }
    for (int value = 0; value < 100; ++value) {
        if (surplus[value] != 0) return 3;
    }
    return 0;
}
