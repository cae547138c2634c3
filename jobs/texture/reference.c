// The second nearest pixel of the small image, along one axis.
static int other(int position, int size) {
    const int pixel = position / 2 + (position % 2 == 0 ? -1 : 1);
    return pixel < 0 ? 0 : pixel < size ? pixel : size - 1;
}

static float along_row(const float* row, int x, int size) {
    return 0.75f * row[x / 2] + 0.25f * row[other(x, size)];
}

// A host function gets a texture as a plain array.
void enlarge(float* large, const float* image, int size) {
    for (int y = 0; y < 2 * size; ++y) {
        for (int x = 0; x < 2 * size; ++x) {
            large[y * 2 * size + x] = 0.75f * along_row(image + y / 2 * size, x, size) +
                                      0.25f * along_row(image + other(y, size) * size, x, size);
        }
    }
}
