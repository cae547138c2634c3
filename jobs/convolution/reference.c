enum { filter = 15 };

void convolution(float* restrict out, const float* restrict image, const float* weights, int w, int h) {
    for (int y = 0; y < h; ++y) {
        for (int x = 0; x < w; ++x) out[y * w + x] = 0;
        for (int k = 0; k < filter * filter; ++k) {
            const float* source = image + (y + k / filter) * (w + filter - 1) + k % filter;
            for (int x = 0; x < w; ++x) out[y * w + x] += source[x] * weights[k];
        }
    }
}
