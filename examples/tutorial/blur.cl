// A 5 x 5 box blur. The image has four more rows and columns than the output, so no pixel needs a border
// test. A thread makes `rows` pixels, one below the other, and reuses the sums that they have in common.
__kernel void blur(__global float* out, __global const float* image, int width, int height) {
    const int x = get_global_id(0);
    const int top = get_global_id(1) * rows;
    if (x >= width) return;

    float sums[rows + 4];
#pragma unroll
    for (int r = 0; r < rows + 4; ++r) {
        __global const float* p = image + min(top + r, height + 3) * (width + 4) + x;
        sums[r] = p[0] + p[1] + p[2] + p[3] + p[4];
    }
#pragma unroll
    for (int r = 0; r < rows; ++r) {
        const float sum = sums[r] + sums[r + 1] + sums[r + 2] + sums[r + 3] + sums[r + 4];
        if (top + r < height) out[(top + r) * width + x] = sum / 25;
    }
}
