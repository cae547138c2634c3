void stencil(float* next, const float* field, int size) {
    const int row = size + 2, plane = row * row;
    for (int i = 0; i < size * size * size; ++i) {
        const float* cell =
            field + (i / size / size + 1) * plane + (i / size % size + 1) * row + i % size + 1;
        const float around = cell[-1] + cell[1] + cell[-row] + cell[row] + cell[-plane] + cell[plane];
        next[i] = 0.4f * cell[0] + 0.1f * around;
    }
}
