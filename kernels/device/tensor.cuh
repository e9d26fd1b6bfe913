/* Tensor-core instructions of compute capability 8.0, with fp16 operands and fp32 sums.
 *
 * A warp holds a matrix in 8×8 pieces, one register of two halves (or two floats) a lane. Lane
 * 4·g + t has, of
 *
 *   A, 16×16   rows g (x, z) and g + 8 (y, w) at k = 2t, 2t + 1 (x, y) and those + 8 (z, w)
 *   B, 16×8    column g at k = 2t, 2t + 1 (x) and those + 8 (y)
 *   sums, 16×8 rows g (x, y) and g + 8 (z, w) at columns 2t, 2t + 1
 *
 * So sums, once packed, are the A of a next product, or the transpose of its B. */
#ifndef NCG_KERNELS_DEVICE_TENSOR_CUH
#define NCG_KERNELS_DEVICE_TENSOR_CUH

#include <cuda_fp16.h>

#include "kernels/device/runtime.cuh"

namespace ncg
{

/* Where a thread stands in its warp's tile: g and t are as above. */
struct TilePosition {
    int warp, lane, g, t;

    __device__ TilePosition()
        : warp(threadIdx.x / WARP), lane(threadIdx.x % WARP), g(lane / 4), t(lane % 4)
    {
    }
};

__device__ inline float4 mma(uint4 a, uint2 b, float4 c)
{
    float4 d;
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%10,%11,%12,%13};"
        : "=f"(d.x), "=f"(d.y), "=f"(d.z), "=f"(d.w)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y), "f"(c.x), "f"(c.y), "f"(c.z),
          "f"(c.w));
    return d;
}

/* With k below 8. */
__device__ inline float4 mma_half_depth(uint4 a, uint32_t b, float4 c)
{
    float4 d;
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%7,%8,%9,%10};"
        : "=f"(d.x), "=f"(d.y), "=f"(d.z), "=f"(d.w)
        : "r"(a.x), "r"(a.y), "r"(b), "f"(c.x), "f"(c.y), "f"(c.z), "f"(c.w));
    return d;
}

__device__ inline uint32_t shared_address(const void *pointer)
{
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

/* Four pieces from shared memory. Lane 8·i + r names row r of piece i. */
__device__ inline uint4 load_pieces(const void *row)
{
    uint4 pieces;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(pieces.x), "=r"(pieces.y), "=r"(pieces.z), "=r"(pieces.w)
                 : "r"(shared_address(row))
                 : "memory");
    return pieces;
}

__device__ inline uint4 load_transposed_pieces(const void *row)
{
    uint4 pieces;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(pieces.x), "=r"(pieces.y), "=r"(pieces.z), "=r"(pieces.w)
                 : "r"(shared_address(row))
                 : "memory");
    return pieces;
}

__device__ inline uint32_t transpose_piece(uint32_t piece)
{
    asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(piece));
    return piece;
}

__device__ inline __half2 as_halves(uint32_t bits)
{
    __half2 halves;
    memcpy(&halves, &bits, sizeof bits);
    return halves;
}

__device__ inline uint32_t as_bits(__half2 halves)
{
    uint32_t bits;
    memcpy(&bits, &halves, sizeof bits);
    return bits;
}

__device__ inline uint32_t pack(float low, float high)
{
    return as_bits(__floats2half2_rn(low, high));
}

/* φ of both. */
__device__ inline uint32_t pack_rectified(float low, float high)
{
    uint32_t bits;
    asm("cvt.rn.relu.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
}

__device__ inline uint32_t multiply_halves(uint32_t one, uint32_t other)
{
    return as_bits(__hmul2(as_halves(one), as_halves(other)));
}

/* `sum` plus the products of eight pairs of halves. */
__device__ inline float add_products(uint4 one, uint4 other, float sum)
{
    const uint32_t ones[] = {one.x, one.y, one.z, one.w};
    const uint32_t others[] = {other.x, other.y, other.z, other.w};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        float2 a = __half22float2(as_halves(ones[i]));
        float2 b = __half22float2(as_halves(others[i]));
        sum = fmaf(a.y, b.y, fmaf(a.x, b.x, sum));
    }
    return sum;
}

__device__ inline float add_squares(uint4 halves, float sum)
{
    return add_products(halves, halves, sum);
}

__device__ inline float quick_reciprocal(float value)
{
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

__device__ inline float quick_root(float value)
{
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

/* Starts a copy of 16 bytes to shared memory. */
__device__ inline void start_copy(void *to, const void *from)
{
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)),
                 "l"(__cvta_generic_to_global(from))
                 : "memory");
}

__device__ inline void end_copy_group()
{
    asm volatile("cp.async.commit_group;" ::: "memory");
}

/* Waits for all but this thread's last `pending` groups. */
template <int pending> __device__ void await_copies()
{
    asm volatile("cp.async.wait_group %0;" ::"n"(pending) : "memory");
}

/* The kernel's dynamic shared memory. */
template <typename Layout> __device__ Layout &shared_as()
{
    extern __shared__ __align__(128) uint8_t dynamic_shared[];
    return *reinterpret_cast<Layout *>(dynamic_shared);
}

} // namespace ncg
#endif
