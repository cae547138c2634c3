void transpose(float* restrict out, const float* restrict matrix, int size) {
#pragma omp parallel for num_threads(threads)
    for (int top = 0; top < size; top += tile) {
        for (int left = 0; left < size; left += tile) {
            for (int y = top; y < top + tile && y < size; ++y) {
                for (int x = left; x < left + tile && x < size; ++x) out[y * size + x] = matrix[x * size + y];
            }
        }
    }
}
