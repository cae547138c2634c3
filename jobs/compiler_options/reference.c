#include <math.h>

void potential_of(float* potential, const float* bodies, int count) {
    for (int i = 0; i < count; ++i) {
        const float* own = bodies + 4 * i;
        double sum = 0;
        for (const float* other = bodies; other != bodies + 4 * count; other += 4) {
            const float x = other[0] - own[0], y = other[1] - own[1], z = other[2] - own[2];
            sum += other[3] / sqrtf(x * x + y * y + z * z + 0.01f);
        }
        potential[i] = (float)sum;
    }
}
