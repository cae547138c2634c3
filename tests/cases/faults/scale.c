// scale.cl for the host.
#include <math.h>

void scale(float *y, float *x, const int n) {
    for (int i = 0; i < n; ++i) {
#define NOT_A_NUMBER NAN
#include "modes.inc"
    }
}
