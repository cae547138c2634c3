__global__ void brighten(unsigned char* __restrict__ out, const unsigned char* __restrict__ pixels,
                         int count) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) out[i] = min(255, pixels[i] * 5 / 4);
}
