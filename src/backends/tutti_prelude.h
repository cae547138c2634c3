// One kernel source for CUDA, HIP and OpenCL. This is device code, which tutti supplies to #include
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
#define TUTTI_WARP_SIZE 1
#define TUTTI_SHUFFLE_XOR(value, mask) (value)
#define TUTTI_RSQRT(value) rsqrt(value)
#define TUTTI_AS_FLOAT(bits) as_float(bits)
#define TUTTI_AS_DOUBLE(bits) as_double(bits)
#define TUTTI_FLOAT_BITS(value) as_uint(value)
#define TUTTI_DOUBLE_BITS(value) as_ulong(value)
#define TUTTI_FROM_HALF(value, bits) value = vload_half(0, (half*)&bits)
#define TUTTI_TO_HALF(bits, value) vstore_half(value, 0, (half*)&bits)
#define TUTTI_ATOMIC_ADD_TAKES_FLOATS 0
#define TUTTI_ATOMIC_ADD64(pointer, value) atom_add(pointer, value)
#define TUTTI_ATOMIC_CAS(pointer, old, value) atomic_cmpxchg(pointer, old, value)
#define TUTTI_ATOMIC_CAS64(pointer, old, value) atom_cmpxchg(pointer, old, value)
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

#else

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
#define TUTTI_AS_FLOAT(bits) __uint_as_float(bits)
#define TUTTI_AS_DOUBLE(bits) __longlong_as_double(bits)
#define TUTTI_FLOAT_BITS(value) __float_as_uint(value)
#define TUTTI_DOUBLE_BITS(value) ((uint64)__double_as_longlong(value))
#define TUTTI_ATOMIC_ADD_TAKES_FLOATS 1
#define TUTTI_ATOMIC_ADD64(pointer, value) atomicAdd(pointer, value)
#define TUTTI_ATOMIC_CAS(pointer, old, value) atomicCAS(pointer, old, value)
#define TUTTI_ATOMIC_CAS64(pointer, old, value) atomicCAS(pointer, old, value)

#ifdef __HIPCC__
#define TUTTI_HIP 1
#if defined(__GFX8__) || defined(__GFX9__)
#define TUTTI_WARP_SIZE 64
#else
#define TUTTI_WARP_SIZE 32
#endif
#define TUTTI_SHUFFLE_XOR(value, mask) __shfl_xor(value, mask, TUTTI_WARP_SIZE)
#define TUTTI_RSQRT(value) rsqrtf(value)
#define TUTTI_FROM_HALF(value, bits) value = __half2float(__ushort_as_half(bits))
#define TUTTI_TO_HALF(bits, value) bits = __half_as_ushort(__float2half_rn(value))
#else
#define TUTTI_CUDA 1
#define TUTTI_WARP_SIZE 32
#define TUTTI_SHUFFLE_XOR(value, mask) __shfl_xor_sync(0xffffffff, value, mask)
#define TUTTI_RSQRT(value) [](float x) { asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }(value)
#define TUTTI_FROM_HALF(value, bits) asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits))
#define TUTTI_TO_HALF(bits, value) asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value))
#endif

#endif

// PoCL gives all blocks the same shared array if a function that is not inlined uses it, and it is slow to
// compile a kernel with many barriers.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define TUTTI_INLINED __attribute__((always_inline))
#define TUTTI_UNROLL_BARRIERS _Pragma("unroll 1")
#else
#define TUTTI_INLINED
#define TUTTI_UNROLL_BARRIERS _Pragma("unroll")
#endif

#define TUTTI_INFINITY TUTTI_AS_FLOAT(0x7f800000)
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
