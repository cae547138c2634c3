__kernel void brighten(__global uchar* restrict out, __global const uchar* restrict pixels, int count) {
    const int i = get_global_id(0);
    if (i < count) out[i] = min(255, pixels[i] * 5 / 4);
}
