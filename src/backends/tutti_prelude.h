// One kernel source for CUDA and OpenCL. This is device code, which tutti supplies to #include
// "tutti_prelude.h".
#ifndef TUTTI_PRELUDE_H
#define TUTTI_PRELUDE_H

// clang-format off
#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)

#define TUTTI_OPENCL 1
#define KERNEL __kernel
#define DEVICE static inline
#define GLOBAL __global
#define CONSTANT __constant
#define SHARED __local
#define SHARED_POINTER __local
#define RESTRICT restrict
#define LAUNCH_BOUNDS(x, y, z) __attribute__((reqd_work_group_size(x, y, z)))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define ATOMIC_ADD(pointer, value) atomic_add(pointer, value)
#define MAKE_VECTOR(type, ...) ((type)(__VA_ARGS__))
#define TUTTI_THREAD(axis, name) ((int)get_local_id(axis))
#define TUTTI_BLOCK(axis, name) ((int)get_group_id(axis))
#define TUTTI_BLOCK_SIZE(axis, name) ((int)get_local_size(axis))
#define TUTTI_GRID_SIZE(axis, name) ((int)get_num_groups(axis))
typedef long int64;
typedef ulong uint64;

#else

#define TUTTI_CUDA 1
#define KERNEL extern "C" __global__
#define DEVICE static __device__ inline
#define GLOBAL
#define CONSTANT const
#define SHARED __shared__
#define SHARED_POINTER
#define RESTRICT __restrict__
#define LAUNCH_BOUNDS(x, y, z) __launch_bounds__((x) * (y) * (z))
#define BARRIER() __syncthreads()
#define ATOMIC_ADD(pointer, value) atomicAdd(pointer, value)
#define MAKE_VECTOR(type, ...) TUTTI_MAKE_VECTOR(type, __VA_ARGS__)
#define TUTTI_MAKE_VECTOR(type, ...) make_##type(__VA_ARGS__)
#define TUTTI_THREAD(axis, name) ((int)threadIdx.name)
#define TUTTI_BLOCK(axis, name) ((int)blockIdx.name)
#define TUTTI_BLOCK_SIZE(axis, name) ((int)blockDim.name)
#define TUTTI_GRID_SIZE(axis, name) ((int)gridDim.name)
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef long long int64;
typedef unsigned long long uint64;

#endif

#define THREAD_ID_X TUTTI_THREAD(0, x)
#define THREAD_ID_Y TUTTI_THREAD(1, y)
#define THREAD_ID_Z TUTTI_THREAD(2, z)
#define BLOCK_ID_X TUTTI_BLOCK(0, x)
#define BLOCK_ID_Y TUTTI_BLOCK(1, y)
#define BLOCK_ID_Z TUTTI_BLOCK(2, z)
#define BLOCK_DIM_X TUTTI_BLOCK_SIZE(0, x)
#define BLOCK_DIM_Y TUTTI_BLOCK_SIZE(1, y)
#define BLOCK_DIM_Z TUTTI_BLOCK_SIZE(2, z)
#define GRID_DIM_X TUTTI_GRID_SIZE(0, x)
#define GRID_DIM_Y TUTTI_GRID_SIZE(1, y)
#define GRID_DIM_Z TUTTI_GRID_SIZE(2, z)
#define GLOBAL_ID_X (BLOCK_ID_X * BLOCK_DIM_X + THREAD_ID_X)
#define GLOBAL_ID_Y (BLOCK_ID_Y * BLOCK_DIM_Y + THREAD_ID_Y)
#define GLOBAL_ID_Z (BLOCK_ID_Z * BLOCK_DIM_Z + THREAD_ID_Z)
// clang-format on

#endif
