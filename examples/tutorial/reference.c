void blur(float* out, const float* image, int width, int height) {
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            double sum = 0;
            for (int k = 0; k < 25; ++k) sum += image[(y + k / 5) * (width + 4) + x + k % 5];
            out[y * width + x] = (float)(sum / 25);
        }
    }
}
