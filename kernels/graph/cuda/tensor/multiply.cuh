/* sums += A·B for a strip of 64 cells and a depth of 16. A is in registers, 16 cells to each of
 * four warps, and B is a quarter of a step's weights in shared memory.
 *
 * Hopper's four warps do this together and in the background. On other cards each warp does its own
 * part at once, and the calls that order the background work do nothing. */
#ifndef NCG_KERNELS_GRAPH_CUDA_TENSOR_MULTIPLY_CUH
#define NCG_KERNELS_GRAPH_CUDA_TENSOR_MULTIPLY_CUH

#include "kernels/device/hopper.cuh"
#include "kernels/graph/cuda/tensor/plan.cuh"

namespace ncg::graph
{

/* In a step's weights: from eight planes' vector to their next, and to the next eight planes'. */
constexpr int NEXT_VECTOR = 8 * VECTOR_BYTES, NEXT_PLANES = STEP_VECTORS * NEXT_VECTOR;

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

#define NCG_SIXTEEN(s) NCG_FOUR(s[0]), NCG_FOUR(s[1]), NCG_FOUR(s[2]), NCG_FOUR(s[3])

template <int PLANES> __device__ void start_strip(uint4 a, uint64_t b, float4 *s)
{
    if constexpr (PLANES == 16) {
        asm volatile("wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 "
                     "{%0,%1,%2,%3,%4,%5,%6,%7}, "
                     "{%8,%9,%10,%11}, %12, 1, 1, 1, 0;"
                     : NCG_FOUR(s[0]), NCG_FOUR(s[1])
                     : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b));
    } else if constexpr (PLANES == 32) {
        asm volatile("wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 "
                     "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15}, "
                     "{%16,%17,%18,%19}, %20, 1, 1, 1, 0;"
                     : NCG_SIXTEEN(s)
                     : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b));
    } else if constexpr (PLANES == 64) {
        asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
                     "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,"
                     "%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, "
                     "{%32,%33,%34,%35}, %36, 1, 1, 1, 0;"
                     : NCG_SIXTEEN(s), NCG_SIXTEEN((s + 4))
                     : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b));
    } else if constexpr (PLANES == 128) {
        asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 "
                     "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,"
                     "%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,"
                     "%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,"
                     "%56,%57,%58,%59,%60,%61,%62,%63}, "
                     "{%64,%65,%66,%67}, %68, 1, 1, 1, 0;"
                     : NCG_SIXTEEN(s), NCG_SIXTEEN((s + 4)), NCG_SIXTEEN((s + 8)),
                       NCG_SIXTEEN((s + 12))
                     : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b));
    } else {
        start_strip<128>(a, b, s);
        start_strip<128>(a, b + 16 * NEXT_PLANES / 16, s + 16);
    }
}

template <int STRIPS, int GROUPS>
__device__ void multiply(const uint4 (&a)[STRIPS], uint32_t weights, float4 (&sums)[STRIPS][GROUPS])
{
    uint64_t b = weights / 16 | uint64_t(NEXT_VECTOR / 16) << 16 | uint64_t(NEXT_PLANES / 16) << 32;
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++) {
        start_strip<8 * GROUPS>(a[strip], b, sums[strip]);
    }
}

/* Keeps the compiler from moving a use of the sums across begin_products() or await_products(). */
template <int STRIPS, int GROUPS> __device__ void pin_sums(float4 (&sums)[STRIPS][GROUPS])
{
#pragma unroll
    for (int i = 0; i < STRIPS * GROUPS; i++) {
        asm volatile("" : NCG_FOUR(sums[i / GROUPS][i % GROUPS])::"memory");
    }
}

#else

template <int STRIPS, int GROUPS>
__device__ void multiply(const uint4 (&a)[STRIPS], uint32_t weights, float4 (&sums)[STRIPS][GROUPS])
{
    int lane = threadIdx.x % WARP;
    weights += lane / 16 * NEXT_PLANES + lane % 16 * VECTOR_BYTES;
#pragma unroll
    for (int group = 0; group < GROUPS; group += 2) {
        uint4 b = load_pieces(__cvta_shared_to_generic(weights + group * NEXT_PLANES));
#pragma unroll
        for (int strip = 0; strip < STRIPS; strip++) {
            sums[strip][group] = mma(a[strip], {b.x, b.y}, sums[strip][group]);
            sums[strip][group + 1] = mma(a[strip], {b.z, b.w}, sums[strip][group + 1]);
        }
    }
}

__device__ inline void begin_products()
{
}
__device__ inline void end_products()
{
}
template <int> __device__ void await_products()
{
}
template <typename Sums> __device__ void pin_sums(Sums &)
{
}

#endif

} // namespace ncg::graph
#endif
