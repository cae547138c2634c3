template <class T, int tile, int rows, int padding>
__global__ void __launch_bounds__(32 * rows)
    transpose(T* __restrict__ out, const T* __restrict__ matrix, int size) {
    extern __shared__ __align__(16) unsigned char memory[];
    T(*staged)[tile + padding] = reinterpret_cast<T(*)[tile + padding]>(memory);
    const int left = blockIdx.x * tile, top = blockIdx.y * tile;
#pragma unroll 8
    for (int k = 0; k < tile * tile / (32 * rows); ++k) {
        const int x = k % (tile / 32) * 32 + threadIdx.x, y = k / (tile / 32) * rows + threadIdx.y;
        if (left + x < size && top + y < size) staged[y][x] = matrix[(top + y) * size + left + x];
    }
    __syncthreads();
#pragma unroll 8
    for (int k = 0; k < tile * tile / (32 * rows); ++k) {
        const int x = k % (tile / 32) * 32 + threadIdx.x, y = k / (tile / 32) * rows + threadIdx.y;
        if (top + x < size && left + y < size) out[(left + y) * size + top + x] = staged[x][y];
    }
}
