extern "C" __global__ void enlarge(float* large, cudaTextureObject_t image, int size) {
    const int x = blockIdx.x * block_size_x + threadIdx.x;
    const int first_y = (blockIdx.y * block_size_y + threadIdx.y) * tile_y;
    float pixels[tile_y];
#pragma unroll
    for (int k = 0; k < tile_y; ++k)
        pixels[k] = tex2D<float>(image, (x + 0.5f) / 2, (first_y + k + 0.5f) / 2);
#pragma unroll
    for (int k = 0; k < tile_y; ++k) {
        if (x < 2 * size && first_y + k < 2 * size) large[(first_y + k) * 2 * size + x] = pixels[k];
    }
}
