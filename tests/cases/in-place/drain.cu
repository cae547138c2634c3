// drain.cl for CUDA.
__global__ void drain(volatile int *left) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    while (left[i] > 0) left[i] = left[i] - 1;
}
