#include <math.h>

void softmax(float* y, const float* x, int rows, int columns) {
    for (int row = 0; row < rows; ++row, x += columns, y += columns) {
        double total = 0;
        for (int k = 0; k < columns; ++k) total += y[k] = expf(x[k]);
        for (int k = 0; k < columns; ++k) y[k] /= total;
    }
}
