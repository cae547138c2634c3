void polynomial(float* y, const float* x, int count) {
    for (int i = 0; i < count; ++i) {
        double sum = 0;
        for (int k = 63; k >= 0; --k) sum = sum * x[i] + 1.0 / (k + 1);
        y[i] = (float)sum;
    }
}
