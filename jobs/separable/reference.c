static float weighted_sum(const float* first, int stride) {
    float sum = 0;
    for (int k = 0; k < 17; ++k) sum += (k < 9 ? k + 1 : 17 - k) / 81.0f * first[k * stride];
    return sum;
}

void blur(float* out, float* between, const float* image, int size) {
    for (int i = 0; i < (size + 16) * size; ++i)
        between[i] = weighted_sum(image + i / size * (size + 16) + i % size, 1);
    for (int i = 0; i < size * size; ++i) out[i] = weighted_sum(between + i, size);
}
