void matmul(float* restrict c, const float* restrict a, const float* restrict b, int size) {
    enum { band = 16 };  // Rows of C that share each row of B while it is in the cache.
    for (int i = 0; i < size * size; ++i) c[i] = 0;
    for (int top = 0; top < size; top += band) {
        for (int k = 0; k < size; ++k) {
            for (int i = top; i < top + band && i < size; ++i) {
                for (int j = 0; j < size; ++j) c[i * size + j] += a[i * size + k] * b[k * size + j];
            }
        }
    }
}
