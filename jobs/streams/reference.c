void convolve(float* out, const float* image, int size) {
    for (int i = 0; i < size * size; ++i) {
        const float* corner = image + i / size * (size + 8) + i % size;
        float sum = 0;
        for (int k = 0; k < 81; ++k) sum += (1 + k / 9 + k % 9) * corner[k / 9 * (size + 8) + k % 9];
        out[i] = sum;
    }
}
